//! Opening a DICOM file, and reading its attributes. The library's own messages may quote values,
//! so none is passed on.

use dicom_dictionary_std::tags;
use dicom_object::file::ReadPreamble;
use dicom_object::{InMemDicomObject, OpenFileOptions, Tag};
use dicom_transfer_syntax_registry::entries::{
    EXPLICIT_VR_BIG_ENDIAN, EXPLICIT_VR_LITTLE_ENDIAN, IMPLICIT_VR_LITTLE_ENDIAN,
};
use finecomb_core::{Error, Result};

const PREAMBLE: usize = 128;
const MAGIC: &[u8] = b"DICM";
/// The start of the attribute that gives the length of the file's meta group.
const META_LENGTH: &[u8] = b"\x02\0\0\0UL\x04\0";

/// The bytes from the magic word on, if there is one.
fn from_magic(bytes: &[u8]) -> Option<&[u8]> {
    [bytes.get(PREAMBLE..), Some(bytes)].into_iter().flatten().find(|rest| rest.starts_with(MAGIC))
}

/// Whether the bytes are a DICOM file, or a bare data set, which starts with the group 0008.
pub(in crate::dose) fn is_dicom(bytes: &[u8]) -> bool {
    from_magic(bytes).is_some_and(|rest| rest.get(5) == Some(&0)) || bytes.starts_with(&[8, 0])
}

/// The data set of a file. Without a usable transfer syntax it is taken for little endian.
pub(super) fn open(bytes: &[u8]) -> Result<InMemDicomObject> {
    let options = OpenFileOptions::new().read_preamble(ReadPreamble::Never);
    if let Some(file) = from_magic(bytes).and_then(|rest| options.from_reader(rest).ok()) {
        if file.meta().transfer_syntax() == EXPLICIT_VR_BIG_ENDIAN.uid()
            && file.get(tags::PIXEL_DATA).is_some()
        {
            return Err(Error::Data(
                "big-endian DICOM is not read; export it as little endian".into(),
            ));
        }
        return Ok(file.into_inner());
    }
    let mut rest = from_magic(bytes).map_or(bytes, |rest| &rest[MAGIC.len()..]);
    if let Some((length, meta)) = rest.strip_prefix(META_LENGTH).and_then(<[u8]>::split_first_chunk)
    {
        rest = meta.get(u32::from_le_bytes(*length) as usize..).unwrap_or_default();
    }
    let explicit = rest.get(4..6).is_some_and(|code| code.iter().all(u8::is_ascii_uppercase));
    let syntax = if explicit {
        EXPLICIT_VR_LITTLE_ENDIAN.erased()
    } else {
        IMPLICIT_VR_LITTLE_ENDIAN.erased()
    };
    let object = InMemDicomObject::read_dataset_with_ts(rest, &syntax).ok();
    object.filter(|object| object.get(tags::MODALITY).is_some()).ok_or_else(|| {
        Error::Data("the DICOM data are damaged, cut short or compressed; export them again".into())
    })
}

/// Attributes by tag. One that is missing is empty.
pub(super) trait Attributes {
    fn text(&self, tag: Tag) -> String;

    fn sequence(&self, tag: Tag) -> &[InMemDicomObject];

    fn numbers(&self, tag: Tag) -> Result<Vec<f64>> {
        let text = self.text(tag);
        let numbers = text.split_terminator('\\').map(|number| number.trim().parse().ok());
        let numbers: Option<_> = numbers.collect();
        numbers.ok_or_else(|| Error::Data(format!("the attribute {tag} must hold numbers")))
    }

    fn exactly<const N: usize>(&self, tag: Tag) -> Result<[f64; N]> {
        let wrong =
            |_| Error::Data(format!("the attribute {tag} is missing or has the wrong length"));
        self.numbers(tag)?.try_into().map_err(wrong)
    }

    fn optional(&self, tag: Tag) -> Result<Option<f64>> {
        Ok(self.numbers(tag)?.first().copied())
    }
}

impl Attributes for InMemDicomObject {
    fn text(&self, tag: Tag) -> String {
        let text = self.get(tag).and_then(|element| match element.vr().to_string() {
            // A list of numbers that is too long for its own type is stored as raw bytes.
            "UN" => Some(String::from_utf8_lossy(&element.to_bytes().ok()?).into_owned()),
            _ => Some(element.to_str().ok()?.into_owned()),
        });
        text.unwrap_or_default().trim_matches([' ', '\0']).into()
    }

    fn sequence(&self, tag: Tag) -> &[InMemDicomObject] {
        self.get(tag).and_then(|element| element.items()).unwrap_or_default()
    }
}
