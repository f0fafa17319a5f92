//! A case takes no arguments, so one that comes in several sizes reads its size from here.

use std::cell::Cell;

use replay_runtime::Case;

thread_local! {
    static SIZE: Cell<usize> = const { Cell::new(1) };
}

pub fn size() -> usize {
    SIZE.get()
}

pub fn sized(size: usize, case: fn() -> Case) -> Case {
    SIZE.set(size);
    case()
}
