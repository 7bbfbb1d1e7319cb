//! Stand-ins for those of Rhai's functions that could take all memory within one call.
//!
//! Rhai measures a result only once it is whole, and leaves the keys of maps out of that.

use rhai::{
    Array, Dynamic, Engine, EvalAltResult, FnPtr, ImmutableString, Map, NativeCallContext, Position,
};

use super::values;

type Answer<T> = Result<T, Box<EvalAltResult>>;
type Context<'a> = NativeCallContext<'a>;

/// The bytes that one call may still make.
#[derive(Clone, Copy)]
struct Room(usize);

pub(super) fn register(engine: &mut Engine, memory_bytes: usize) {
    let room = Room(memory_bytes);
    engine
        .register_fn("replace", replace)
        .register_fn("pad", move |items: &mut Array, len, item| {
            room.pad(items, len, item)
        })
        .register_fn("map", move |cx: Context, items: &mut Array, f| {
            room.map(&cx, items, &f)
        })
        .register_fn("map", move |cx: Context, members: &mut Map, f| {
            room.map_members(&cx, members, &f)
        })
        .register_fn("zip", move |cx: Context, items: &mut Array, others, f| {
            room.zip(&cx, items, others, &f)
        })
        .register_fn("for_each", move |cx: Context, items: &mut Array, f| {
            room.for_each(&cx, items, &f)
        });
}

fn too_large(what: &str) -> Box<EvalAltResult> {
    EvalAltResult::ErrorDataTooLarge(what.into(), Position::NONE).into()
}

fn replace(cx: Context, text: &mut ImmutableString, old: char, new: &str) -> Answer<()> {
    if text.matches(old).count().saturating_mul(new.len()) > cx.engine().max_string_size() {
        return Err(too_large("Length of string"));
    }
    *text = text.replace(old, new).into();
    Ok(())
}

/// Calls `f` with as few of `arguments` as it takes, and no fewer than `least`.
fn call(
    cx: &Context,
    f: &FnPtr,
    this: Option<&mut Dynamic>,
    least: usize,
    arguments: impl IntoIterator<Item = Dynamic>,
) -> Answer<Dynamic> {
    let mut more = arguments.into_iter();
    let mut given: Vec<_> = more.by_ref().take(least).collect();
    let mut result = f.call_raw(cx, this, given.clone());
    while is_unfit(f, &result)
        && let Some(argument) = more.next()
    {
        given.push(argument);
        result = f.call_raw(cx, None, given.clone());
    }
    result
}

fn is_unfit(f: &FnPtr, result: &Answer<Dynamic>) -> bool {
    result.as_ref().is_err_and(|error| {
        matches!(&**error, EvalAltResult::ErrorFunctionNotFound(signature, _)
            if signature.starts_with(f.fn_name()))
    })
}

impl Room {
    fn take(&mut self, value: &Dynamic, times: usize) -> Answer<()> {
        let size = values::fit(value, self.0).map(|left| self.0 - left);
        let left = size.and_then(|size| self.0.checked_sub(size.checked_mul(times)?));
        self.0 = left.ok_or_else(|| too_large("Memory for one call"))?;
        Ok(())
    }

    fn admit(&mut self, value: Dynamic) -> Answer<Dynamic> {
        self.take(&value, 1).map(|()| value)
    }

    fn pad(mut self, items: &mut Array, len: i64, item: Dynamic) -> Answer<()> {
        let len = usize::try_from(len).unwrap_or(0).max(items.len());
        self.take(&item, len - items.len())?;
        items.resize(len, item);
        Ok(())
    }

    fn map(mut self, cx: &Context, items: &mut Array, f: &FnPtr) -> Answer<Array> {
        let mapped = |(item, index): (&mut Dynamic, i64)| {
            let arguments = [item.clone(), index.into()];
            self.admit(call(cx, f, Some(item), 0, arguments)?)
        };
        items.iter_mut().zip(0..).map(mapped).collect()
    }

    fn map_members(mut self, cx: &Context, members: &mut Map, f: &FnPtr) -> Answer<Map> {
        let mut mapped = Map::new();
        for (key, member) in members {
            let arguments = [key.as_str().into(), member.clone()];
            let value = call(cx, f, Some(member), 1, arguments)?;
            mapped.insert(key.clone(), self.admit(value)?);
        }
        Ok(mapped)
    }

    fn zip(mut self, cx: &Context, items: &Array, others: Array, f: &FnPtr) -> Answer<Array> {
        let zipped = |((item, other), index): ((&Dynamic, Dynamic), i64)| {
            self.admit(call(cx, f, None, 2, [item.clone(), other, index.into()])?)
        };
        items.iter().zip(others).zip(0..).map(zipped).collect()
    }

    fn for_each(mut self, cx: &Context, items: &mut Array, f: &FnPtr) -> Answer<()> {
        for (item, index) in items.iter_mut().zip(0_i64..) {
            let mut result = f.call_raw(cx, Some(item), []);
            if is_unfit(f, &result) {
                result = f.call_raw(cx, Some(item), [index.into()]);
            }
            result.and_then(|_| self.take(item, 1))?;
        }
        Ok(())
    }
}
