//! As much of DNS's message format (RFC 1035) as an announcement needs: questions for PTR records,
//! and PTR and TXT records. A message that is cut short, or whose names have no end, is not read.

const PTR: u16 = 12;
const TXT: u16 = 16;
const CLASS_INTERNET: u16 = 1;

const IS_RESPONSE: u16 = 0x8000;
const IS_AUTHORITATIVE: u16 = 0x0400;

/// Marks two bytes as the offset at which the rest of a name has been written before.
const POINTER: u16 = 0xc000;
const MAX_LABEL_BYTES: u8 = 63;

/// Labels and pointers in one name: as many as its 255 bytes can hold. It ends a loop of pointers.
const MAX_NAME_STEPS: usize = 128;

/// Its labels, without the empty one at the end.
pub(super) type Name<'a> = Vec<&'a [u8]>;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Message<'a> {
    pub is_response: bool,
    pub questions: Vec<Name<'a>>,
    /// Written as answers, and read from the answers and the additional records.
    pub records: Vec<Record<'a>>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Record<'a> {
    pub name: Name<'a>,
    pub ttl: u32,
    pub data: Data<'a>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Data<'a> {
    Ptr(Name<'a>),
    Txt(Vec<&'a [u8]>),
}

impl<'a> Message<'a> {
    /// `None` if a label or a text is too long for the format.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let mut out = Writer::default();
        let flags = if self.is_response { IS_RESPONSE | IS_AUTHORITATIVE } else { 0 };
        let (questions, answers) = (self.questions.len(), self.records.len());
        out.numbers(&[0, flags, questions.try_into().ok()?, answers.try_into().ok()?, 0, 0]);
        for name in &self.questions {
            out.name(name)?;
            out.numbers(&[PTR, CLASS_INTERNET]);
        }
        self.records.iter().try_for_each(|record| out.record(record))?;
        Some(out.bytes)
    }

    /// Records of other types are passed over.
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let mut input = Reader { message: bytes, rest: bytes };
        let [_id, flags, questions, answers, authorities, additionals] = input.numbers()?;
        let mut message = Self { is_response: flags & IS_RESPONSE != 0, ..Self::default() };
        for _ in 0..questions {
            message.questions.push(input.name()?);
            let [_kind, _class] = input.numbers()?;
        }
        for (count, is_wanted) in [(answers, true), (authorities, false), (additionals, true)] {
            for _ in 0..count {
                let name = input.name()?;
                let [kind, _class] = input.numbers()?;
                let ttl = u32::from_be_bytes(input.array()?);
                let [length] = input.numbers()?;
                let mut body = Reader { message: bytes, rest: input.take(length.into())? };
                let data = match kind {
                    PTR if is_wanted => Data::Ptr(body.name()?),
                    TXT if is_wanted => Data::Txt(body.texts()?),
                    _ => continue,
                };
                message.records.push(Record { name, ttl, data });
            }
        }
        Some(message)
    }
}

#[derive(Default)]
struct Writer<'a> {
    bytes: Vec<u8>,
    /// The ends of names that have been written, each with the pointer to it.
    written: Vec<(&'a [&'a [u8]], u16)>,
}

impl<'a> Writer<'a> {
    fn numbers(&mut self, numbers: &[u16]) {
        self.bytes.extend(numbers.iter().flat_map(|number| number.to_be_bytes()));
    }

    fn text(&mut self, text: &[u8], max_bytes: u8) -> Option<()> {
        self.bytes.push(u8::try_from(text.len()).ok().filter(|length| *length <= max_bytes)?);
        self.bytes.extend(text);
        Some(())
    }

    fn name(&mut self, mut name: &'a [&'a [u8]]) -> Option<()> {
        while let [label, rest @ ..] = name {
            if let Some(&(_, pointer)) = self.written.iter().find(|(known, _)| *known == name) {
                self.numbers(&[pointer]);
                return Some(());
            }
            let offset = u16::try_from(self.bytes.len()).ok().filter(|at| at & POINTER == 0)?;
            self.written.push((name, POINTER | offset));
            self.text(label, MAX_LABEL_BYTES)?;
            name = rest;
        }
        self.bytes.push(0);
        Some(())
    }

    fn record(&mut self, Record { name, ttl, data }: &'a Record<'a>) -> Option<()> {
        self.name(name)?;
        self.numbers(&[if matches!(data, Data::Ptr(_)) { PTR } else { TXT }, CLASS_INTERNET]);
        self.bytes.extend(ttl.to_be_bytes());
        let length_at = self.bytes.len();
        self.numbers(&[0]);
        let body_at = self.bytes.len();
        match data {
            Data::Ptr(name) => self.name(name)?,
            Data::Txt(texts) => texts.iter().try_for_each(|text| self.text(text, u8::MAX))?,
        }
        let length = u16::try_from(self.bytes.len() - body_at).ok()?;
        self.bytes[length_at..body_at].copy_from_slice(&length.to_be_bytes());
        Some(())
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    /// What pointers count from.
    message: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    fn numbers<const N: usize>(&mut self) -> Option<[u16; N]> {
        let mut numbers = [0; N];
        for number in &mut numbers {
            *number = u16::from_be_bytes(self.array()?);
        }
        Some(numbers)
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let [length] = self.array()?;
        self.take(length.into())
    }

    fn texts(&mut self) -> Option<Vec<&'a [u8]>> {
        std::iter::from_fn(|| (!self.rest.is_empty()).then(|| self.text())).collect()
    }

    fn name(&mut self) -> Option<Name<'a>> {
        let (mut name, mut after_first_pointer) = (Name::new(), None);
        for _ in 0..MAX_NAME_STEPS {
            if *self.rest.first()? > MAX_LABEL_BYTES {
                let [pointer] = self.numbers()?;
                after_first_pointer.get_or_insert(*self);
                self.rest = self.message.get(pointer.checked_sub(POINTER)?.into()..)?;
                continue;
            }
            let label = self.text()?;
            if label.is_empty() {
                *self = after_first_pointer.unwrap_or(*self);
                return Some(name);
            }
            name.push(label);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A response: an A record and a PTR as answers, a TXT as an authority, and an additional TXT.
    const MIXED: &[u8] = b"\0\0\x84\0\0\0\0\x02\0\x01\0\x01\
        \x02pc\x05local\0\0\x01\x80\x01\0\0\0\x78\0\x04\xc0\0\x02\x01\
        \xc0\x0f\0\x0c\0\x01\0\0\0\x0a\0\x04\x01x\xc0\x0c\
        \xc0\x0c\0\x10\0\x01\0\0\0\x0a\0\x02\x01n\
        \xc0\x30\0\x10\x80\x01\0\0\0\0\0\x05\x03a=1\0";

    #[test]
    fn records_are_found_among_those_of_other_types_and_sections() {
        let instance: Name = vec![b"x", b"pc", b"local"];
        let records = vec![
            Record { name: vec![b"local"], ttl: 10, data: Data::Ptr(instance.clone()) },
            Record { name: instance, ttl: 0, data: Data::Txt(vec![b"a=1", b""]) },
        ];
        let message = Message { is_response: true, questions: Vec::new(), records };
        assert_eq!(Message::decode(MIXED).as_ref(), Some(&message));
        assert_eq!(Message::decode(&message.encode().unwrap()).as_ref(), Some(&message));
    }

    #[test]
    fn a_message_that_is_cut_short_is_not_read() {
        for length in 0..MIXED.len() {
            assert_eq!(Message::decode(&MIXED[..length]), None, "{length}");
        }
    }

    #[test]
    fn a_name_that_loops_or_leaves_the_message_is_not_read() {
        let asking_for =
            |name: &[u8]| [b"\0\0\0\0\0\x01\0\0\0\0\0\0", name, b"\0\x0c\0\x01"].concat();
        assert!(Message::decode(&asking_for(b"\x01a\0")).is_some());
        for name in [&b"\xc0\x0c"[..], b"\x01a\xc0\x0c", b"\xff\xff", b"\x40\0"] {
            assert_eq!(Message::decode(&asking_for(name)), None, "{name:?}");
        }
    }

    #[test]
    fn a_label_that_would_read_as_a_pointer_is_not_written() {
        let message = Message { questions: vec![vec![&[b'a'; 64]]], ..Message::default() };
        assert_eq!(message.encode(), None);
    }
}
