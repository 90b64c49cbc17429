//! What is known while one kernel is translated. Each file that reads the kernel adds its methods.

use std::collections::{BTreeMap, HashMap};

use fatbin_format::code_object::spirv::Parameter;
use rspirv::spirv::Word;

use super::encoder::Encoder;
use super::scalar::Part;
use crate::backend::Dialect;
use crate::intel::statics::Layout;
use crate::llvm::{Module, Value};

pub struct Translator<'m, 'a> {
    pub module: &'m Module<'m>,
    pub layout: &'a Layout<'m>,
    pub dialect: &'a Dialect,
    pub encoder: Encoder,
    /// The translation of each value so far.
    pub values: HashMap<Value<'m>, Vec<Part>>,
    /// The id and the type of each that is used.
    pub parameters: BTreeMap<Parameter, (Word, Word)>,
}

impl<'m, 'a> Translator<'m, 'a> {
    pub fn new(module: &'m Module, layout: &'a Layout<'m>, dialect: &'a Dialect) -> Self {
        Self {
            module,
            layout,
            dialect,
            encoder: Encoder::new(),
            values: HashMap::new(),
            parameters: BTreeMap::new(),
        }
    }
}
