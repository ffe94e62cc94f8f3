//! Numbers as text.

/// A named column of a table.
pub type NamedColumn<'a> = (&'a str, Column<'a>);

#[derive(Debug, Clone, Copy)]
pub enum Column<'a> {
    Floats(&'a [f64]),
    Integers(&'a [i64]),
    Booleans(&'a [bool]),
    /// Cells that are written as they are, so the caller has quoted them.
    Text(&'a [Vec<u8>]),
}

impl Column<'_> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Floats(values) => values.len(),
            Self::Integers(values) => values.len(),
            Self::Booleans(values) => values.len(),
            Self::Text(cells) => cells.len(),
        }
    }

    /// Writes one value, or `missing` if it is not finite.
    pub(super) fn write(&self, out: &mut Vec<u8>, row: usize, missing: &[u8]) {
        match *self {
            Self::Floats(values) if values[row].is_finite() => write_float(out, values[row]),
            Self::Text(cells) => out.extend(&cells[row]),
            Self::Floats(_) => out.extend(missing),
            Self::Integers(values) => write_integer(out, values[row]),
            Self::Booleans(values) => {
                out.extend(if values[row] { "true" } else { "false" }.bytes())
            }
        }
    }
}

#[inline]
pub(super) fn write_integer(out: &mut Vec<u8>, value: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// The shortest digits that read back as the same value.
#[inline]
pub(super) fn write_float(out: &mut Vec<u8>, value: f64) {
    // Half the coordinates of a level line are whole.
    if f64::from(value as i32) == value {
        write_integer(out, value as i64);
        out.extend_from_slice(b".0");
    } else {
        out.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
    }
}

/// Rounded to two decimals, without trailing zeros.
#[inline]
pub(super) fn write_hundredths(out: &mut Vec<u8>, value: f64) {
    let hundredths = (value.abs() * 100.0 + 0.5) as i64;
    if value < 0.0 && hundredths > 0 {
        out.push(b'-');
    }
    write_integer(out, hundredths / 100);
    let (tenth, hundredth) = ((hundredths / 10 % 10) as u8, (hundredths % 10) as u8);
    let unused = match (tenth, hundredth) {
        (0, 0) => 3,
        (_, 0) => 1,
        _ => 0,
    };
    out.extend_from_slice(&[b'.', b'0' + tenth, b'0' + hundredth]);
    out.truncate(out.len() - unused);
}

/// Writes `[item,item,...]`.
pub(super) fn write_list<T>(
    out: &mut Vec<u8>,
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut Vec<u8>, T),
) {
    out.push(b'[');
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(out, item);
    }
    out.push(b']');
}
