//! The ways in which a call can fail.

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// The input is malformed or past a stated limit. The message names the cause and the mend.
    #[error("{0}")]
    Invalid(String),
    #[error("there is not enough memory for {0}")]
    OutOfMemory(String),
    #[error("the call was cancelled")]
    Cancelled,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
