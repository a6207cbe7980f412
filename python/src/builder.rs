//! A plan, for as long as a Python model is laying it out.

use std::panic::resume_unwind;
use std::sync::{Arc, Mutex};

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;
use scoped_tls_hkt::scoped_thread_local;
use serde_json::Value;
use spinney::prelude::*;
use spinney::{Fields, ParameterList};

use crate::call::{Call, Declared, Generators, PythonSystem, Shared, State};
use crate::errors::{caught, mistake, raise};
use crate::exports::Field;
use crate::numbers::Kind;
use crate::plain::Plain;
use crate::store::{ArrayShape, Column, Layout, PythonColumns, PythonState, Slot};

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

    fn space(&self, width: f64, height: f64, wraps: bool) -> PyResult<()> {
        let region = if wraps { Region::wrap(width, height) } else { Region::walls(width, height) }
            .map_err(raise)?;
        edit(|plan| plan.space(region))
    }

    fn network(&self, graph: GraphSource, is_directed: bool) -> PyResult<()> {
        with_plan(|plan| {
            let graph = match graph {
                GraphSource::File { name, path } => plan.read_graph(&name, &input(path)?),
                GraphSource::Listed { nodes, links } => Graph::listed(nodes, links),
                GraphSource::SmallWorld { nodes, degree, rewiring } => {
                    Graph::small_world(nodes, degree, rewiring)
                }
                GraphSource::Random { nodes, degree } => Graph::random(nodes, degree),
                GraphSource::Preferential { nodes, each } => Graph::preferential(nodes, each),
            }?;
            plan.network(if is_directed { graph.directed() } else { graph });
            Ok(())
        })
    }

    fn add_column(&mut self, name: String, default: &Bound<PyAny>) -> PyResult<()> {
        let ((kind, default), place) = (Kind::of(default)?, self.layout.columns.len());
        let column = Column { name: name.clone(), kind, place, default };
        self.layout.columns.push(column.clone());
        let read = move |row: &PythonColumns| match (kind, column.get(row)) {
            (Kind::Whole, bits) => Plain::Whole(bits as i64),
            (Kind::Decimal, bits) => Plain::Decimal(bits),
            (Kind::Flag, bits) => Plain::Flag(bits != 0),
        };
        edit(|plan| plan.column(&name, read))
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
    fn fields(&self) -> Vec<&'static str> {
        self.fields.iter().map(|field| field.name).collect()
    }

    /// Registers all the state. Systems come after this.
    fn end_state(&mut self, py: Python, checksum: u32) -> PyResult<()> {
        let (layout, first) = (self.layout.clone(), PythonState { checksum, ..self.first.clone() });
        if !layout.columns.is_empty() {
            edit(|plan| plan.attach::<PythonColumns>().state::<PythonColumns>())?;
        }
        if !layout.columns.is_empty() || !layout.slots.is_empty() {
            edit(|plan| plan.insert(layout.clone()).insert(first).state::<PythonState>())?;
        }
        self.shared = Some(Arc::new(Shared {
            layout,
            fields: self.fields.clone(),
            order: Mutex::default(),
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
        let column = self.column(column)?;
        edit(|plan| {
            plan.paint_agents(name, symbol, move |row| {
                column.kind.decimal(column.get(row)) == value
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
                let column = self.column(name)?;
                edit(|plan| {
                    plan.shade_agents(name, low..=high, move |row| {
                        column.kind.decimal(column.get(row))
                    })
                })
            }
            _ => Err(mistake(format!("there is no array `{name}` to draw"))),
        }
    }

    fn colour(&self, name: &str, colour: &str) -> PyResult<()> {
        edit(|plan| plan.colour(name, colour))
    }
}

/// A namespace with the arguments of one of [`Graph`]'s makers.
#[derive(FromPyObject)]
enum GraphSource {
    File { name: String, path: String },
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
