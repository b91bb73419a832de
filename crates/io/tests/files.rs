//! Inputs, arrays and outputs.

use std::fs;
use std::io::{self, Write};

use finecomb_core::Error;
use finecomb_io::{Archive, Array, Format, Frame, Input, OutputFile};
use flate2::write::GzEncoder;

const NO_INPUTS: [&str; 0] = [];

fn npy(dtype: &str, fortran: &str, shape: &str, data: &[u8]) -> Result<Array, Error> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {fortran}, 'shape': {shape}}}\n");
    let length = (header.len() as u16).to_le_bytes();
    let bytes = [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat();
    Array::new(Input::from_bytes("a.npy", bytes))
}

fn written(format: Format) -> Vec<u8> {
    let (floats, texts) = ([0.1 + 0.2, f64::INFINITY, f64::NAN], ["a,\"é\"", "@SUM(1)", "-2"]);
    let frame = Frame::new(3)
        .integer("i", |row| row as i64 - 1)
        .float("x", |row| floats[row])
        .text("=t", |row| texts[row]);
    let mut bytes = Vec::new();
    frame.write(format, &mut bytes).unwrap();
    bytes
}

#[test]
fn gzip_is_known_by_its_content() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("values.TXT");
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(b"1\n").unwrap();
    let member = encoder.finish().unwrap();
    fs::write(&path, member.repeat(2)).unwrap();
    let input = Input::open(&path).unwrap();
    assert_eq!((input.bytes(), &*input.extension()), (&b"1\n1\n"[..], "txt"));

    fs::write(&path, &member[..12]).unwrap();
    assert!(Input::open(&path).err().unwrap().to_string().contains("cut short"));
    let raw = folder.path().join("values.tsb");
    fs::write(&raw, &member[..8]).unwrap();
    assert_eq!(Input::open(&raw).unwrap().bytes(), &member[..8]);
}

#[test]
fn arrays_of_any_real_type_and_order_are_read() {
    let floats = |dtype, data: &[u8]| npy(dtype, "False", "(2,)", data).unwrap().floats().unwrap();
    assert_eq!(floats(">i2", &[0xff, 0xfe, 1, 0]), [-2.0, 256.0]);
    assert_eq!(floats("<f2", &[0x00, 0xbe, 1, 0]), [-1.5, 2f64.powi(-24)]);
    assert_eq!(floats("|b1", &[1, 0]), [1.0, 0.0]);
    let by_column = npy("|u1", "True", "(2, 3)", &[1, 4, 2, 5, 3, 6]).unwrap();
    assert_eq!(by_column.bytes().unwrap(), [1, 2, 3, 4, 5, 6]);
    assert!(npy("<c8", "False", "(1,)", &[0; 8]).unwrap().floats().is_err());
    assert!(npy("<f8", "False", "(1000000000000,)", &[0; 8]).is_err());
}

#[test]
fn each_format_keeps_numbers_and_text() {
    let text = |format| String::from_utf8(written(format)).unwrap();
    assert_eq!(
        text(Format::Csv),
        "i,x,'=t\n-1,0.30000000000000004,\"a,\"\"é\"\"\"\n0,inf,'@SUM(1)\n1,,-2\n"
    );
    assert!(text(Format::Tsv).ends_with("0\tinf\t'@SUM(1)\n1\t\t-2\n"));
    let json: serde_json::Value = serde_json::from_str(&text(Format::Json)).unwrap();
    assert_eq!(json[1], serde_json::json!({"i": 0, "x": null, "=t": "@SUM(1)"}));

    let input = Input::from_bytes("t.npz", written(Format::Npz));
    let npz = Archive::new(&input).unwrap();
    assert_eq!(npz.array("i").unwrap().integers().unwrap(), [-1, 0, 1]);
    assert_eq!(npz.array("x").unwrap().floats().unwrap()[..2], [0.1 + 0.2, f64::INFINITY]);
    assert_eq!(npz.array("=t").unwrap().texts().unwrap(), ["a,\"é\"", "@SUM(1)", "-2"]);
}

#[test]
fn an_output_appears_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    let output = OutputFile::new(&path, NO_INPUTS).unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    output.write(|file| file.write_all(b"whole")).unwrap();
    let half = |file: &mut dyn Write| file.write_all(b"half").and(Err(io::Error::other("full")));
    assert!(output.write(half).is_err());
    assert_eq!(fs::read(&path).unwrap(), b"whole");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn an_output_is_checked_first() {
    let folder = tempfile::tempdir().unwrap();
    let (input, link) = (folder.path().join("in.csv"), folder.path().join("link.csv"));
    fs::write(&input, "1").unwrap();
    fs::hard_link(&input, &link).unwrap();
    assert!(matches!(OutputFile::new(link, [&input]), Err(Error::Usage(_))));
    for path in [folder.path().into(), folder.path().join("no/out.csv"), input.join("out.csv")] {
        assert!(matches!(OutputFile::new(path, NO_INPUTS), Err(Error::Io { .. })));
    }
}

#[cfg(unix)]
#[test]
fn a_private_output_is_its_owners_alone() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("map.csv");
    fs::write(&path, "old").unwrap();
    OutputFile::new(&path, NO_INPUTS).unwrap().private().write(|_| Ok(())).unwrap();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
