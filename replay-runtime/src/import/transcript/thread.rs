use crate::contract::Timestamp;

/// What a format's record takes from those before it, and changes for those after it.
pub struct Thread<'a> {
    pub conversation: &'a mut String,
    pub time: &'a mut Timestamp,
}
