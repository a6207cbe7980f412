//! What a model shows a reader, as data, so that no output needs to know the model.

/// Something for a reader, beside the result fields. See [`Plan::show`](crate::Plan::show).
///
/// ```
/// use spinney::prelude::*;
///
/// fn scores(players: Query<&models::dice::Score>) -> Vec<View> {
///     let best = players.iter().map(|score| score.0).max().unwrap_or(0);
///     vec![View::Text(format!("The best score is {best}."))]
/// }
/// # let registry = models::builtin().extend("dice", |plan| _ = plan.show(scores));
/// # spinney::run(&Scenario::open(&registry, "dice", &["rounds=2"])?)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum View {
    /// A sentence or a paragraph.
    Text(String),
    /// A table of text.
    #[non_exhaustive]
    Table {
        /// What it shows.
        title: String,
        /// The heading of each column.
        columns: Vec<String>,
        /// The cells, row by row.
        rows: Vec<Vec<String>>,
    },
    /// How much there is of each value.
    #[non_exhaustive]
    Histogram {
        /// What the values are, such as "misses".
        values: String,
        /// What the amounts are, such as "games".
        amounts: String,
        /// Each value with its amount, in rising order of value.
        bars: Vec<(f64, f64)>,
    },
    /// An amount for each cell of a board. Only a report shows it.
    #[non_exhaustive]
    Heatmap {
        /// What the amounts are.
        title: String,
        /// The amounts, none negative, row by row from the top. NaN is a wall.
        rows: Vec<Vec<f64>>,
    },
}

impl View {
    /// A [`View::Histogram`].
    pub fn histogram(
        values: &str,
        amounts: &str,
        bars: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        Self::Histogram {
            values: values.to_owned(),
            amounts: amounts.to_owned(),
            bars: bars.into_iter().collect(),
        }
    }

    /// A [`View::Heatmap`].
    pub fn heatmap(title: &str, rows: impl IntoIterator<Item = Vec<f64>>) -> Self {
        Self::Heatmap { title: title.to_owned(), rows: rows.into_iter().collect() }
    }

    /// A [`View::Table`].
    pub fn table(
        title: &str,
        columns: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        Self::Table {
            title: title.to_owned(),
            columns: columns.iter().map(|&column| column.to_owned()).collect(),
            rows: rows.into_iter().collect(),
        }
    }
}
