//! The three kinds of number that cross to NumPy, each as 64 bits.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Whole,
    Decimal,
    Flag,
}

/// A type that Python can read and write as a number: `bool`, `f32`, `f64` or an integer.
pub trait Number: Sized + 'static {
    #[doc(hidden)]
    const KIND: Kind;

    /// `None` if it does not fit.
    #[doc(hidden)]
    fn into_bits(self) -> Option<u64>;

    #[doc(hidden)]
    fn of_bits(bits: u64) -> Option<Self>;
}

macro_rules! numbers {
    ($kind:ident, $into:expr, $of:expr, $($type:ty)*) => {$(
        impl Number for $type {
            const KIND: Kind = Kind::$kind;

            fn into_bits(self) -> Option<u64> {
                $into(self)
            }

            fn of_bits(bits: u64) -> Option<Self> {
                $of(bits)
            }
        }
    )*};
}

fn convert<From: TryInto<To>, To>(value: From) -> Option<To> {
    value.try_into().ok()
}

numbers!(Whole, |own| convert(own).map(i64::cast_unsigned), |bits| convert(bits as i64), u8 u16 u32 u64 usize i8 i16 i32 i64);
numbers!(Decimal, |own| convert(own).map(f64::to_bits), |bits| Some(f64::from_bits(bits) as Self), f32 f64);
numbers!(Flag, |own| Some(u64::from(own)), |bits| Some(bits != 0), bool);

impl Kind {
    /// The kind of a Python `bool`, `int` or `float`, and its bits.
    pub fn of(value: &Bound<PyAny>) -> PyResult<(Self, u64)> {
        Ok(match (value.extract::<bool>(), value.extract::<i64>()) {
            (Ok(flag), _) => (Self::Flag, flag.into()),
            (_, Ok(whole)) => (Self::Whole, whole as u64),
            _ => (Self::Decimal, value.extract::<f64>()?.to_bits()),
        })
    }

    pub fn decimal(self, bits: u64) -> f64 {
        if self == Self::Decimal { f64::from_bits(bits) } else { bits as i64 as f64 }
    }

    /// The opposite, for a number that this kind can hold.
    pub fn of_decimal(self, value: f64) -> u64 {
        if self == Self::Decimal { value.to_bits() } else { value as i64 as u64 }
    }

    #[inline]
    pub fn are_equal(self, one: u64, other: u64) -> bool {
        if self == Self::Decimal {
            f64::from_bits(one) == f64::from_bits(other)
        } else {
            one == other
        }
    }

    /// The bits of a value for the column `name`. It refuses one that would not come back as it is.
    #[inline]
    pub fn fit(self, name: &str, value: &Bound<PyAny>) -> PyResult<u64> {
        let whole = || {
            let is_whole = |own: &f64| own.fract() == 0.0 && own.abs() <= (1u64 << 53) as f64;
            let decimal = || value.extract().ok().filter(is_whole).map(|own| own as i64);
            value.extract::<i64>().ok().or_else(decimal)
        };
        let (bits, holds) = match self {
            Self::Decimal => (value.extract().ok().map(f64::to_bits), "numbers"),
            Self::Whole => (
                whole().map(i64::cast_unsigned),
                "whole numbers of 64 bits\nround it yourself, or give it a default such as `0.0`",
            ),
            Self::Flag => {
                (whole().map(i64::cast_unsigned).filter(|&own| own <= 1), "`True` and `False`")
            }
        };
        bits.ok_or_else(|| {
            PyValueError::new_err(format!(
                "{value:?} does not fit in `{name}`, which holds {holds}"
            ))
        })
    }

    #[inline]
    pub fn scalar(self, py: Python, bits: u64) -> PyResult<Py<PyAny>> {
        match self {
            Self::Whole => (bits as i64).into_py_any(py),
            Self::Decimal => f64::from_bits(bits).into_py_any(py),
            Self::Flag => (bits != 0).into_py_any(py),
        }
    }

    /// An array that owns its values, so that it may outlive anything.
    pub fn array(self, py: Python, bits: Vec<u64>) -> Bound<PyAny> {
        let bits = bits.into_iter();
        match self {
            Self::Whole => Vec::from_iter(bits.map(u64::cast_signed)).into_pyarray(py).into_any(),
            Self::Decimal => Vec::from_iter(bits.map(f64::from_bits)).into_pyarray(py).into_any(),
            Self::Flag => Vec::from_iter(bits.map(|bits| bits != 0)).into_pyarray(py).into_any(),
        }
    }

    /// The values of a flat array of this kind.
    pub fn bits(self, array: &Bound<PyAny>) -> PyResult<Vec<u64>> {
        fn each<T: numpy::Element + Copy>(
            array: &Bound<PyAny>,
            bits: impl Fn(T) -> u64,
        ) -> PyResult<Vec<u64>> {
            Ok(array
                .extract::<PyReadonlyArray1<T>>()?
                .as_slice()?
                .iter()
                .map(|&own| bits(own))
                .collect())
        }
        match self {
            Self::Whole => each(array, i64::cast_unsigned),
            Self::Decimal => each(array, f64::to_bits),
            Self::Flag => {
                // NumPy takes any byte but 0 for true, and Rust's `bool` does not.
                let bytes = array.cast::<PyArray1<bool>>()?.call_method1("view", ("u1",))?;
                each::<u8>(&bytes, |byte| (byte != 0).into())
            }
        }
    }
}
