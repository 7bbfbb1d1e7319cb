//! The shapes of standard types, and of undeclared content.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Kind, Schema, Shape};

/// The most characters of a `String`, or elements of a `Vec`, unless `max_len` says otherwise.
pub const DEFAULT_MAX_LEN: usize = 4096;

/// The most bytes of a [`Json`], unless `max_bytes` says otherwise.
pub const DEFAULT_MAX_BYTES: usize = 64 << 10;

/// Content that is not declared: a descriptor's bare `object` or `array`.
///
/// It takes any JSON of up to [`DEFAULT_MAX_BYTES`]. Like every type, it is null only inside an
/// `Option`. Its default is `{}`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json(pub Value);

impl Default for Json {
    fn default() -> Self {
        Self(Map::new().into())
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self(value)
    }
}

impl Deref for Json {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl DerefMut for Json {
    fn deref_mut(&mut self) -> &mut Value {
        &mut self.0
    }
}

macro_rules! kinds {
    ($($type:ty => $kind:expr,)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Schema for $type {
            const FIELDS: Option<&'static [&'static str]> = Some(&[]);

            fn shape() -> Shape {
                Shape::new($kind)
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ty)*) => {
        kinds!($($type => Kind::Integer { least: <$type>::MIN as i64, most: <$type>::MAX as u64 },)*);
    };
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

kinds! {
    () => Kind::Null,
    bool => Kind::Boolean,
    // `f32::MAX` as its shortest decimal, which is how it travels.
    f32 => Kind::Number { largest: 3.4028235e38 },
    f64 => Kind::Number { largest: f64::MAX },
    String => Kind::String { min_len: 0, max_len: DEFAULT_MAX_LEN },
    Json => Kind::Json { max_bytes: DEFAULT_MAX_BYTES },
}

impl<T: Schema> Schema for Option<T> {
    const OPTIONAL: bool = true;

    fn shape() -> Shape {
        Shape {
            nullable: true,
            ..T::shape()
        }
    }
}

impl<T: Schema> Schema for Box<T> {
    const OPTIONAL: bool = T::OPTIONAL;

    fn shape() -> Shape {
        T::shape()
    }
}

impl<T: Schema> Schema for Vec<T> {
    fn shape() -> Shape {
        array_of::<T>(0, DEFAULT_MAX_LEN)
    }
}

impl<T: Schema, const N: usize> Schema for [T; N] {
    fn shape() -> Shape {
        array_of::<T>(N, N)
    }
}

fn array_of<T: Schema>(min_len: usize, max_len: usize) -> Shape {
    Shape::new(Kind::Array {
        items: Box::new(T::shape()),
        min_len,
        max_len,
    })
}
