//! The app's allocator.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_purge_delay` in mimalloc.h, which the bindings do not name.
const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;

/// mimalloc returns freed memory only during later work. An app that waits in the tray has none, and would keep all that
/// its last search used.
#[expect(unsafe_code, reason = "mimalloc has no safe call for its options")]
pub fn return_memory_at_once() {
    // SAFETY: It sets an integer in mimalloc's table, and `main` calls it before there is a second thread.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY, 0) }
}
