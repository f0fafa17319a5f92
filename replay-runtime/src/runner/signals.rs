//! The first SIGINT or SIGTERM lets running entries finish. The second ends the process.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

#[derive(Default)]
pub struct Interrupts {
    /// The exit code that the first signal calls for, or zero.
    code: AtomicU8,
}

#[derive(Debug, PartialEq)]
enum Decision {
    Finish,
    Exit(u8),
}

impl Interrupts {
    fn on_signal(&self, number: u8) -> Decision {
        let code = 128 + number;
        match self.code.compare_exchange(0, code, Ordering::SeqCst, Ordering::SeqCst) {
            Ok(_) => Decision::Finish,
            Err(_) => Decision::Exit(code),
        }
    }

    pub fn exit_code(&self) -> Option<u8> {
        Some(self.code.load(Ordering::SeqCst)).filter(|code| *code != 0)
    }

    pub fn has_come(&self) -> bool {
        self.exit_code().is_some()
    }
}

pub fn listen() -> Result<Arc<Interrupts>, String> {
    let interrupts = Arc::new(Interrupts::default());
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGINT, SIGTERM};

        let refuse = |cause| format!("signals cannot be caught: {cause}");
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]).map_err(refuse)?;
        let interrupts = interrupts.clone();
        std::thread::spawn(move || {
            for signal in signals.forever() {
                match interrupts.on_signal(signal as u8) {
                    Decision::Finish => eprintln!(
                        "\ninterrupted: finishing the running entries; again to stop at once"
                    ),
                    Decision::Exit(code) => {
                        crate::process::kill_all();
                        std::process::exit(code.into());
                    }
                }
            }
        });
    }
    Ok(interrupts)
}

#[cfg(test)]
mod tests {
    use super::{Decision, Interrupts};

    #[test]
    fn the_first_signal_finishes_and_the_second_exits() {
        let interrupts = Interrupts::default();
        assert_eq!(interrupts.exit_code(), None);
        assert_eq!(interrupts.on_signal(15), Decision::Finish);
        assert_eq!(interrupts.exit_code(), Some(143));
        assert_eq!(interrupts.on_signal(2), Decision::Exit(130));
        assert_eq!(interrupts.exit_code(), Some(143));
    }
}
