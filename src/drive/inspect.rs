//! What a caller who steps a simulation can see of it.

use serde_json::Value;

use crate::base::Error;
use crate::engine::{AgentId, Simulation, Values};
use crate::grid::Bitboard;
use crate::network::{Link, Links};
use crate::output::{has_scene, image, scene_of};

impl Simulation {
    /// The table that `--agents` writes, in id order, a column at a time.
    pub fn agents(&mut self) -> Result<Vec<(String, Values)>, Error> {
        let names = self.column_names();
        let mut columns = vec![Vec::<Value>::new(); names.len()];
        self.agent_rows(None, |row| {
            columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value.clone()));
            Ok(())
        })?;
        Ok(names.into_iter().zip(columns.into_iter().map(Values::from_iter)).collect())
    }

    /// The network's links, as the columns `from`, `to` and `weight`, with `from_name` and `to_name` if its
    /// nodes have names. One that leads both ways stands once. `None` if there is no network.
    pub fn links(&mut self) -> Option<Vec<(String, Values)>> {
        let links = Links::of(self.world_for_now())?;
        let from_node = |agent| links.neighbours(agent).map(move |link| (links.id(agent), link));
        let all = links.agents().flat_map(from_node);
        let all =
            Vec::from_iter(all.filter(|(from, link)| links.is_directed() || *from <= link.id));
        let column = |read: &dyn Fn(AgentId, Link) -> Value| {
            Values::from_iter(all.iter().map(|&(from, link)| read(from, link)))
        };
        let mut table = vec![
            ("from", column(&|from, _| from.get().into())),
            ("to", column(&|_, link| link.id.get().into())),
            ("weight", column(&|_, link| link.weight.into())),
        ];
        if links.name(AgentId(0)).is_some() {
            table.push(("from_name", column(&|from, _| links.name(from).into())));
            table.push(("to_name", column(&|_, link| links.name(link.id).into())));
        }
        Some(table.into_iter().map(|(name, values)| (name.to_owned(), values)).collect())
    }

    /// The cells of each layer that a picture would show, under its name in the legend. A shaded
    /// layer is left out.
    pub fn layers(&mut self) -> Result<Vec<(String, Bitboard)>, Error> {
        let mut layers = Vec::new();
        for layer in
            scene_of(self.world_for_now())?.layers.iter().filter(|layer| layer.range.is_none())
        {
            let Some(cells) = layer.cells() else { continue };
            let mut board = Bitboard::default();
            let mut inserted = Ok(true);
            cells.each(&mut |cell, _| inserted = inserted.clone().and_then(|_| board.insert(cell)));
            layers.push((layer.name.clone(), inserted.map(|_| board)?));
        }
        Ok(layers)
    }

    /// The PNG that `--image` writes, or `None` if the model has nothing to draw.
    pub fn image(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let world = self.world_for_now();
        has_scene(world).then(|| image(&scene_of(world)?)).transpose()
    }
}
