//! A plan, for as long as a Python model is laying it out.

use std::panic::resume_unwind;
use std::sync::{Arc, Mutex};

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use scoped_tls_hkt::scoped_thread_local;
use serde_json::Value;
use spinney::prelude::*;
use spinney::{Fields, ParameterList};

use crate::call::{
    Call, Declared, Generators, PythonSystem, Shared, State, add_attribute, tallies,
};
use crate::errors::{caught, mistake, raise};
use crate::fields::Field;
use crate::layout::{Home, Layout};
use crate::numbers::Kind;
use crate::plain::Plain;
use crate::store::{ArrayShape, Column, PythonColumns, PythonState, Slot};

scoped_thread_local!(static mut PLAN: Plan);

fn with_plan<T>(work: impl FnOnce(&mut Plan) -> Result<T, Error>) -> PyResult<T> {
    PLAN.is_set()
        .then(|| PLAN.with(work))
        .ok_or_else(|| mistake("a plan lasts only for `build`"))?
        .map_err(raise)
}

fn edit(change: impl FnOnce(&mut Plan) -> &mut Plan) -> PyResult<()> {
    with_plan(|plan| {
        change(plan);
        Ok(())
    })
}

/// Has Python's `function` lay out a plan.
pub fn build(
    (function, fields): (&Py<PyAny>, &[Field]),
    params: &Fields,
    plan: &mut Plan,
) -> Result<(), Error> {
    let builder = Builder {
        layout: Layout::default(),
        first: PythonState::default(),
        fields: fields.to_vec(),
        shared: None,
    };
    let params = Value::from(params.clone()).to_string();
    Python::attach(|py| {
        PLAN.set(plan, || function.call1(py, (builder, params)))
            .map(drop)
            .map_err(|error| caught(py, error))
    })
}

#[pyclass]
struct Builder {
    layout: Layout,
    first: PythonState,
    fields: Vec<Field>,
    /// Once all state has been declared.
    shared: Option<Arc<Shared>>,
}

/// From JSON.
fn input(path: String) -> Result<InputPath, Error> {
    serde_json::from_str(&path).map_err(|error| Error::input(format!("{path} is no path: {error}")))
}

impl Builder {
    fn column(&self, name: &str) -> PyResult<Column> {
        let found = self.layout.columns.iter().find(|column| column.name == name);
        found.cloned().ok_or_else(|| mistake(format!("there is no column `{name}` to draw")))
    }
}

#[pymethods]
impl Builder {
    fn read(&self, name: &str, path: String) -> PyResult<String> {
        with_plan(|plan| Ok(plan.read(name, &input(path)?)?.as_str().to_owned()))
    }

    fn read_layer<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        path: String,
    ) -> PyResult<Bound<'py, PyAny>> {
        let layer = with_plan(|plan| plan.read_layer::<f64>(name, &input(path)?, Edges::walls))?;
        let size = layer.edges().area().unwrap_or_default().size;
        let at = |(y, x)| *layer.get(ivec2(x as i32, y as i32));
        Ok(Array2::from_shape_fn((size.y as usize, size.x as usize), at)
            .into_pyarray(py)
            .into_any())
    }

    fn grid(
        &mut self,
        size: Option<(u32, u32)>,
        wraps: bool,
        clash: &str,
        friction: f64,
        walls: Option<PyReadonlyArray2<u8>>,
        neighbours: &str,
    ) -> PyResult<()> {
        let clash = match clash {
            "withdraw" => Clash::Withdraw,
            "random" if friction > 0.0 => Clash::Friction(friction),
            "random" => Clash::Random,
            "priority" => Clash::Priority,
            _ => Clash::Share,
        };
        if clash == Clash::Priority {
            self.fields.push(Field::new(
                ("", "priority", false),
                |own: &Priority| own.0,
                |own, value| own.0 = value,
            ));
            edit(|plan| plan.attach::<Priority>())?;
        }
        with_plan(|plan| {
            let edges = size.map_or(Ok(Edges::GROW), |(width, height)| {
                if wraps { Edges::wrap(width, height) } else { Edges::walls(width, height) }
            })?;
            let (edges, around): (_, fn(u16) -> Neighbourhood) = match neighbours {
                "hex" => (edges.hexagonal(), Hex),
                "von_neumann" => (edges, VonNeumann),
                _ => (edges, Moore),
            };
            self.layout.home = Home::Grid(edges, around);
            self.layout.shares_cells = clash == Clash::Share;
            let mut obstacles = Bitboard::new(edges);
            if let Some(walls) = &walls {
                for ((y, x), _) in walls.as_array().indexed_iter().filter(|&(_, &wall)| wall != 0) {
                    obstacles.insert(ivec2(x as i32, y as i32))?;
                }
            }
            plan.grid(
                if walls.is_some() { Board::with_obstacles(obstacles) } else { Board::new(edges) },
                clash,
            );
            Ok(())
        })
    }

    fn space(&mut self, width: f64, height: f64, wraps: bool) -> PyResult<()> {
        let region = if wraps { Region::wrap(width, height) } else { Region::walls(width, height) }
            .map_err(raise)?;
        self.layout.home = Home::Space(region);
        edit(|plan| plan.space(region))
    }

    fn network(&mut self, graph: GraphSource, is_directed: bool, has_places: bool) -> PyResult<()> {
        self.layout.has_places = has_places;
        with_plan(|plan| {
            let graph = match graph {
                GraphSource::File { name, path } => plan.read_graph(&name, &input(path)?),
                GraphSource::Held { json } => Graph::from_json(&json),
                GraphSource::Listed { nodes, links } => Graph::listed(nodes, links),
                GraphSource::SmallWorld { nodes, degree, rewiring } => {
                    Graph::small_world(nodes, degree, rewiring)
                }
                GraphSource::Random { nodes, degree } => Graph::random(nodes, degree),
                GraphSource::Preferential { nodes, each } => Graph::preferential(nodes, each),
            }?;
            let graph = if is_directed { graph.directed() } else { graph };
            _ = if has_places { plan.places(graph) } else { plan.network(graph) };
            Ok(())
        })
    }

    fn add_column(&mut self, name: String, default: &Bound<PyAny>) -> PyResult<()> {
        let ((kind, default), place) = (Kind::of(default)?, self.layout.columns.len());
        let (kinds, categories) = Default::default();
        let column = Column { name: name.clone(), kind, place, default, kinds, categories };
        self.layout.columns.push(column);
        let read = move |row: &PythonColumns, layout: &Layout| {
            layout
                .value(place, row)
                .map_or(Plain::Nothing, |bits| layout.columns[place].plain(bits))
        };
        edit(|plan| plan.column_with(&name, read))
    }

    /// Gives the next number of a column a name, which is that of the string `category`.
    fn add_category(&mut self, column: &str, category: Bound<PyAny>) -> PyResult<()> {
        let place = self.column(column)?.place;
        self.layout.columns[place]
            .categories
            .push((category.extract()?, Arc::new(category.unbind())));
        Ok(())
    }

    /// Makes a vector of the last columns.
    fn add_vector(&mut self, name: String, length: usize) {
        let end = self.layout.columns.len();
        self.layout.vectors.push((name, end - length..end));
    }

    /// The column `kind` and each of its own must have been added.
    fn add_kind(&mut self, defaults: &Bound<PyDict>) -> PyResult<()> {
        let (number, mut own) = (self.layout.kinds.len() + 1, Vec::new());
        self.layout.kind_place = Some(self.column("kind")?.place);
        for (name, default) in defaults {
            self.layout.spread((name.extract()?, &default), |place, bits| {
                own.push((place, bits));
                Ok(())
            })?;
        }
        for &(place, _) in &own {
            *self.layout.columns[place].kinds.get_or_insert(0) |= 1 << number;
        }
        self.layout.kinds.push(own);
        Ok(())
    }

    fn add_tally(&self, number: usize, name: &str, bins: usize) -> PyResult<()> {
        with_plan(|plan| tallies::declare(plan, number, name, bins))
    }

    /// Lets a rule for one agent have a column or a field as an attribute, unless its name is taken.
    fn add_attribute(&self, py: Python, name: &str) -> PyResult<bool> {
        add_attribute(py, name)
    }

    fn spawn(&self, count: usize, columns: &Bound<PyDict>) -> PyResult<()> {
        let row = self.layout.newborn(PythonColumns::default(), Some(columns))?;
        edit(|plan| plan.state::<PythonColumns>().spawn(count, move |_| row.clone()))
    }

    fn diffuse(&self, stage: &str, name: &str, share: f64, evaporation: f64) -> PyResult<()> {
        let field = self.layout.field(name).filter(|(_, shape)| shape.is_of_doubles());
        let slot = field.map(|(slot, _)| &self.layout.slots[slot].1);
        let (Some(&Slot::Array(place, _)), Some(edges)) = (slot, self.layout.home.edges()) else {
            return Err(mistake(format!(
                "`{name}` is no field that can diffuse\n\
                 declare it as in `plan.state({name}=np.zeros((height, width)))`, with the size of the board"
            )));
        };
        let around = if let Home::Grid(_, around) = self.layout.home { around } else { Moore };
        let spread = move |mut state: ResMut<PythonState>, mut layers: Layers| {
            // The state's arrays are kept with walls.
            let (stored, mut field) = (state.arrays[place].values_mut(), Layer::new(edges, 0.0));
            field.values_mut().copy_from_slice(stored);
            layers.diffuse(&mut field, around(1), share, evaporation);
            stored.copy_from_slice(field.values());
        };
        edit(|plan| put(plan, "add", stage, spread).stateless().named(&format!("diffuse_{name}")))
    }

    fn add_state(&mut self, name: String, value: &Bound<PyAny>, is_array: bool) -> PyResult<()> {
        let PythonState { values, arrays, .. } = &mut self.first;
        let slot = if is_array {
            let shape = ArrayShape::of(value)?;
            arrays.push(shape.layer(value)?);
            Slot::Array(arrays.len() - 1, shape)
        } else {
            values.push(Plain::to_keep(value)?);
            Slot::Value(values.len() - 1)
        };
        self.layout.slots.push((name, slot));
        Ok(())
    }

    /// The names that the Rust model has given to numbers of its own.
    fn fields(&self) -> Vec<(&'static str, bool)> {
        self.fields.iter().map(|field| (field.name, field.is_shared)).collect()
    }

    /// Registers all the state. Systems come after this.
    fn end_state(&mut self, py: Python, checksum: u32, is_extension: bool) -> PyResult<()> {
        if !is_extension && matches!(self.layout.home, Home::Unknown) {
            self.layout.home = Home::Elsewhere;
        }
        for (_, slot) in &mut self.layout.slots {
            if let (Slot::Array(place, shape), Home::Grid(edges, _)) = (slot, self.layout.home)
                && edges == edges.hexagonal()
            {
                shape.is_hexagonal = true;
                let first = &mut self.first.arrays[*place];
                *first = shape.layer(&shape.array(py, first)?)?;
            }
        }
        let (layout, first) = (self.layout.clone(), PythonState { checksum, ..self.first.clone() });
        if !layout.columns.is_empty() {
            edit(|plan| plan.attach::<PythonColumns>().state::<PythonColumns>())?;
        }
        if !layout.columns.is_empty() || !layout.slots.is_empty() {
            edit(|plan| plan.insert(layout.clone()).insert(first).state::<PythonState>())?;
        }
        self.shared = Some(Arc::new(Shared {
            orders: (0..=layout.kinds.len()).map(|_| Mutex::default()).collect(),
            layout,
            fields: self.fields.clone(),
            generators: Generators::find(py)?,
        }));
        Ok(())
    }

    /// What the arguments of systems are made from.
    fn handles(&self) -> (Call, State) {
        (Call, State)
    }

    /// `role` is the name of a method of the plan, and `place` its stage, system or field.
    fn add_system(
        &self,
        role: &str,
        place: &str,
        seats: usize,
        declared: Declared,
    ) -> PyResult<()> {
        let shared =
            self.shared.clone().ok_or_else(|| mistake("a system came before the state"))?;
        if declared.may_spawn() {
            edit(|plan| plan.state::<PythonColumns>())?;
        }
        let (name, system) = (declared.name.clone(), PythonSystem::new(declared, shared));
        edit(|plan| {
            match role {
                "setup" => plan.setup(system.rule()),
                "finish_when" => {
                    plan.finish_when(system.returning(|output| output.extract::<bool>()))
                }
                "result" => plan.result(place, system.returning(Plain::of)),
                "metric" => plan.metric(place, system.returning(Plain::of)),
                "winner" => plan.winner(seats, system.returning(|output| output.extract())),
                _ => put(plan, role, place, system.rule()),
            }
            .stateless()
            .named(&name)
        })
    }

    /// `changed` returns the name of a Python value that the systems have changed, or `None`.
    fn watch(&self, changed: Py<PyAny>) -> PyResult<()> {
        let look = move || {
            Python::attach(|py| {
                let name = changed.call0(py).and_then(|name| name.extract(py));
                name.map_err(|error| caught(py, error))
            })
        };
        edit(|plan| plan.watch(look))
    }

    fn add_own_system(&self, role: &str, place: &str, name: &str) -> PyResult<()> {
        edit(|plan| match name {
            "resolve_clashes" => put(plan, role, place, resolve_clashes),
            "move_agents" => put(plan, role, place, move_agents),
            _ => put(plan, role, place, move_points),
        })
    }

    /// Calls a method of the plan that takes a name, or nothing.
    fn say(&self, method: &str, name: &str) -> PyResult<()> {
        edit(|plan| match method {
            "remove" => plan.remove(name),
            "repeats" => plan.repeats(name),
            "maximise" => plan.maximise(name),
            "minimise" => plan.minimise(name),
            _ => plan.takes_turns(),
        })
    }

    fn policy(&self, name: &str, function: Py<PyAny>) -> PyResult<()> {
        let choose = move |position: &Plain, options: &[Plain]| {
            Python::attach(|py| {
                let ask = || {
                    let options = Plain::List(options.to_vec()).to_python(py)?;
                    Plain::of(function.call1(py, (position.to_python(py)?, options))?.bind(py))
                };
                // A policy cannot fail, so this goes round the engine to the draw that asked.
                ask().unwrap_or_else(|exception| resume_unwind(Box::new(exception)))
            })
        };
        edit(|plan| plan.policy(name, choose))
    }

    fn paint_agents(&self, name: &str, symbol: char, column: &str, value: f64) -> PyResult<()> {
        let (Column { kind, place, .. }, layout) = (self.column(column)?, self.layout.clone());
        edit(|plan| {
            plan.paint_agents(name, symbol, move |row| {
                layout.value(place, row).is_some_and(|bits| kind.decimal(bits) == value)
            })
        })
    }

    /// Draws a column or an array on a ramp over `range`, or else the cells of an array that are not 0.
    fn draw(&self, name: &str, symbol: char, range: Option<(f64, f64)>) -> PyResult<()> {
        let slot = self.layout.slots.iter().find(|(own, _)| own == name).map(|(_, slot)| slot);
        match (slot, range) {
            (Some(&Slot::Array(place, _)), Some((low, high))) => edit(|plan| {
                plan.shade(name, low..=high, move |state: &PythonState| &state.arrays[place])
            }),
            (Some(&Slot::Array(place, _)), None) => edit(|plan| {
                plan.paint(name, symbol, move |state: &PythonState| {
                    state.arrays[place].cells_where(|&own| own != 0.0)
                })
            }),
            (_, Some((low, high))) => {
                let (Column { kind, place, .. }, layout) =
                    (self.column(name)?, self.layout.clone());
                edit(|plan| {
                    plan.shade_agents(name, low..=high, move |row| {
                        layout.value(place, row).map_or(f64::NAN, |bits| kind.decimal(bits))
                    })
                })
            }
            _ => Err(mistake(format!("there is no array `{name}` to draw"))),
        }
    }

    fn chart(&self, title: &str, metrics: Vec<String>) -> PyResult<()> {
        edit(|plan| plan.chart(title, &Vec::from_iter(metrics.iter().map(String::as_str))))
    }

    fn colour(&self, name: &str, colour: &str) -> PyResult<()> {
        edit(|plan| plan.colour(name, colour))
    }
}

/// A namespace with the arguments of one of [`Graph`]'s makers.
#[derive(FromPyObject)]
enum GraphSource {
    File { name: String, path: String },
    Held { json: String },
    Listed { nodes: usize, links: Vec<(usize, usize, f64)> },
    SmallWorld { nodes: usize, degree: usize, rewiring: f64 },
    Random { nodes: usize, degree: f64 },
    Preferential { nodes: usize, each: usize },
}

/// Puts a rule at the end of a stage, or beside or in the place of another.
fn put<'a, M: ParameterList>(
    plan: &'a mut Plan,
    role: &str,
    place: &str,
    rule: impl IntoSystem<(), (), M>,
) -> &'a mut Plan {
    match (role, Stage::ALL.into_iter().find(|stage| stage.name() == place)) {
        ("add", Some(stage)) => plan.add(stage, rule),
        ("add_before", _) => plan.add_before(place, rule),
        ("add_after", _) => plan.add_after(place, rule),
        _ => plan.replace(place, rule),
    }
}
