//! A serde adapter that changes how floats are written, and nothing else.
//!
//! On its own, serde_json writes NaN as null and widens `0.1f32` to `0.10000000149011612`.

use std::io::Write;

use serde::ser::{self, Serialize, Serializer};

/// Wraps a value, and then each serializer and member that the value reaches.
pub(super) struct Finite<T>(pub(super) T);

impl<T: Serialize + ?Sized> Serialize for Finite<&T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(Finite(serializer))
    }
}

/// The `f64` nearest to the shortest decimal that spells `narrow`.
fn widen(narrow: f32) -> Option<f64> {
    let mut buffer = [0; 16];
    let mut unused = &mut buffer[..];
    write!(unused, "{narrow:e}").ok()?;
    let unused = unused.len();
    let digits = std::str::from_utf8(&buffer[..buffer.len() - unused]).ok()?;
    // Rounding twice lands on a neighbour for a very few values.
    digits.parse().ok().filter(|wide| *wide as f32 == narrow)
}

macro_rules! forward {
    (plain $($method:ident($($name:ident: $type:ty),*))*) => {$(
        #[inline]
        fn $method(self, $($name: $type),*) -> Result<S::Ok, S::Error> {
            self.0.$method($($name),*)
        }
    )*};
    (wrapper $($method:ident($($name:ident: $type:ty),*))*) => {$(
        fn $method<T: Serialize + ?Sized>(self, $($name: $type,)* value: &T) -> Result<S::Ok, S::Error> {
            self.0.$method($($name,)* &Finite(value))
        }
    )*};
    (compound $($state:ident $method:ident($($name:ident: $type:ty),*))*) => {$(
        type $state = Finite<S::$state>;

        fn $method(self, $($name: $type),*) -> Result<Self::$state, S::Error> {
            self.0.$method($($name),*).map(Finite)
        }
    )*};
    (members $($state:ident $($method:ident($($name:ident: $type:ty)?))+;)*) => {$(
        impl<S: ser::$state> ser::$state for Finite<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: $type,)? value: &T) -> Result<(), S::Error> {
                self.0.$method($($name,)? &Finite(value))
            })+

            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }
        }
    )*};
}

impl<S: Serializer> Serializer for Finite<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_f32(self, number: f32) -> Result<S::Ok, S::Error> {
        self.serialize_f64(widen(number).unwrap_or(number.into()))
    }

    #[inline]
    fn serialize_f64(self, number: f64) -> Result<S::Ok, S::Error> {
        if !number.is_finite() {
            return Err(ser::Error::custom(format_args!(
                "{number} is not a finite number"
            )));
        }
        self.0.serialize_f64(number)
    }

    forward! { plain
        serialize_bool(flag: bool) serialize_char(character: char)
        serialize_i8(n: i8) serialize_i16(n: i16) serialize_i32(n: i32) serialize_i64(n: i64)
        serialize_u8(n: u8) serialize_u16(n: u16) serialize_u32(n: u32) serialize_u64(n: u64)
        serialize_i128(n: i128) serialize_u128(n: u128)
        serialize_str(text: &str) serialize_bytes(bytes: &[u8])
        serialize_none() serialize_unit() serialize_unit_struct(name: &'static str)
        serialize_unit_variant(name: &'static str, index: u32, variant: &'static str)
    }

    forward! { wrapper
        serialize_some()
        serialize_newtype_struct(name: &'static str)
        serialize_newtype_variant(name: &'static str, index: u32, variant: &'static str)
    }

    forward! { compound
        SerializeSeq serialize_seq(len: Option<usize>)
        SerializeMap serialize_map(len: Option<usize>)
        SerializeTuple serialize_tuple(len: usize)
        SerializeStruct serialize_struct(name: &'static str, len: usize)
        SerializeTupleStruct serialize_tuple_struct(name: &'static str, len: usize)
        SerializeTupleVariant
            serialize_tuple_variant(name: &'static str, index: u32, variant: &'static str, len: usize)
        SerializeStructVariant
            serialize_struct_variant(name: &'static str, index: u32, variant: &'static str, len: usize)
    }
}

forward! { members
    SerializeSeq serialize_element();
    SerializeMap serialize_key() serialize_value();
    SerializeTuple serialize_element();
    SerializeStruct serialize_field(key: &'static str);
    SerializeTupleStruct serialize_field();
    SerializeTupleVariant serialize_field();
    SerializeStructVariant serialize_field(key: &'static str);
}
