//! The rows of a CSV file.

use super::text::Column;
use super::{Chunks, write_all};
use crate::{Cancel, Result, ensure};

/// One line per row, each closed by `ending`. A value that is not finite is left empty.
pub fn rows(columns: &[Column], ending: &[u8], cancel: &Cancel) -> Result<Chunks> {
    let count = columns.first().map_or(0, Column::len);
    ensure!(
        columns.iter().all(|column| column.len() == count),
        "columns must be of one length"
    );
    write_all(count, cancel, |out, row| {
        for column in columns {
            column.write(out, row, b"");
            out.push(b',');
        }
        out.pop();
        out.extend(ending);
    })
}
