//! A network in a snapshot: whether it is directed, its nodes' ids, its links in order between the
//! nodes' places in that list, and their weights up to the last that is not 1.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::graph::Pairs;
use super::links::{Adjacency, Links};
use crate::engine::AgentId;

impl Links {
    /// The nodes' ids, in order.
    pub(super) fn ids(&self) -> Vec<AgentId> {
        let present = self.nodes.iter().filter(|(_, agent)| agent.is_some() || self.gone == 0);
        present.map(|&(id, _)| id).collect()
    }
}

impl Serialize for Adjacency {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Pairs { ends, weights } = self.0.to_pairs();
        (self.0.is_directed, self.0.ids(), ends, weights).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Adjacency {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (is_directed, ids, ends, weights) =
            <(bool, Vec<AgentId>, Vec<[u32; 2]>, Vec<f64>)>::deserialize(deserializer)?;
        if !ids.is_sorted_by(|one, other| one < other)
            || ends.iter().flatten().any(|&end| end as usize >= ids.len())
            || !weights.iter().all(|weight| weight.is_finite())
        {
            return Err(de::Error::custom("a stored network's links do not fit its nodes"));
        }
        Ok(Self(
            Links::new(is_directed, ids.into_iter().map(|id| (id, None)), &Pairs { ends, weights })
                .0,
        ))
    }
}
