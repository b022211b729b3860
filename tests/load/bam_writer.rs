//! Writes bam files of version 6.44 that Panda3D would not write.

/// The fields of an object under construction.
#[derive(Clone, Default)]
pub struct Fields(pub Vec<u8>);

impl Fields {
    pub fn add<T: bytemuck::Pod>(mut self, values: &[T]) -> Self {
        self.0.extend(bytemuck::cast_slice(values));
        self
    }

    /// Adds a 16-bit count and `values`, as for a string.
    pub fn add_list<T: bytemuck::Pod>(self, values: &[T]) -> Self {
        self.add(&[values.len() as u16]).add(values)
    }

    /// The fields of a `PandaNode` without a transform or effects.
    pub fn from_node(name: &str, state_id: u32, child_ids: &[u32]) -> Self {
        let children: Vec<[u32; 2]> = child_ids.iter().map(|&id| [id, 0]).collect();
        let fields = Self::default().add_list(name.as_bytes()).add(&[state_id, 0, 0]);
        // The masks, the bounds type, the tags and the parents; after the children, the stashed children.
        fields.add(&[0_u8; 12 + 1 + 4 + 2]).add_list(&children).add(&[0_u16])
    }
}

/// A file whose object ids have 32 bits, and count from 1.
pub struct BamWriter {
    pub bytes: Vec<u8>,
    type_names: Vec<String>,
    object_count: u32,
}

impl BamWriter {
    pub fn new() -> Self {
        let mut writer = Self { bytes: b"pbj\0\n\r".to_vec(), type_names: Vec::new(), object_count: 0 };
        writer.add_datagram(Fields::default().add(&[6_u16, 44]).add(&[1_u8, 0]));
        // A mention of the id 0xffff switches to long ids.
        writer.add_datagram(Fields::default().add(&[2_u8]).add(&[0_u16, 0xffff]));
        writer
    }

    pub fn add_datagram(&mut self, fields: Fields) {
        self.bytes.extend((fields.0.len() as u32).to_le_bytes());
        self.bytes.extend(fields.0);
    }

    /// Appends an object of the first of `type_names`, each of which is derived from the next. Returns its id.
    pub fn add_derived_object(&mut self, type_names: &[&str], fields: Fields) -> u32 {
        let mut header = Fields::default().add(&[2_u8]);
        for (depth, name) in type_names.iter().enumerate() {
            if let Some(index) = self.type_names.iter().position(|known_name| known_name == name) {
                header = header.add(&[index as u16 + 1]);
                break;
            }
            self.type_names.push(name.to_string());
            let base_count = u8::from(depth + 1 < type_names.len());
            header = header.add(&[self.type_names.len() as u16]).add_list(name.as_bytes()).add(&[base_count]);
        }
        self.object_count += 1;
        self.add_datagram(header.add(&[self.object_count]).add(&fields.0));
        self.object_count
    }

    pub fn add_object(&mut self, type_name: &str, fields: Fields) -> u32 {
        self.add_derived_object(&[type_name], fields)
    }

    /// Appends a `GeomNode` with `geom_count` geoms that each draw `row_count` points. The vertex data has three rows of
    /// 12 bytes, and `column_count` columns called `vertex` at `column_offset`.
    pub fn add_points(&mut self, geom_count: usize, row_count: u32, column_count: usize, column_offset: u16) -> u32 {
        let first_id = self.object_count + 1;
        let [geom_id, primitive_id, data_id, format_id, array_id, array_format_id, name_id] =
            std::array::from_fn(|index| first_id + 1 + index as u32);
        let new_fields = Fields::default;
        self.add_object("GeomNode", Fields::from_node("points", 0, &[]).add_list(&vec![[geom_id, 0]; geom_count]));
        self.add_object("Geom", new_fields().add(&[data_id]).add_list(&[primitive_id]));
        self.add_object("GeomPoints", new_fields().add(&[0_u8]).add(&[0, row_count]).add(&[1_u8, 0]).add(&[0_u8; 10]));
        let data = new_fields().add_list(b"data").add(&[format_id]).add(&[0_u8]).add_list(&[array_id]).add(&[0_u32; 3]);
        self.add_object("GeomVertexData", data);
        self.add_object("GeomVertexFormat", new_fields().add(&[0_u32]).add_list(&[array_format_id]));
        let array = new_fields().add(&[array_format_id]).add(&[0_u8]).add(&[36_u32]).add(&[1.0_f32; 9]);
        self.add_object("GeomVertexArrayData", array);
        let column = new_fields().add(&[name_id]).add(&[3_u8, 5, 1]).add(&[column_offset]).add(&[4_u8]);
        let array_format = new_fields().add(&[12_u16, 12]).add(&[4_u8]).add(&[0, column_count as u16]);
        self.add_object("GeomVertexArrayFormat", array_format.add(&column.0.repeat(column_count)));
        self.add_object("InternalName", new_fields().add_list(b"vertex"));
        first_id
    }

    /// Appends an `AnimBundleNode` with one joint, `thing`. `tables` are the fields of its compressed channel.
    pub fn add_compressed_clip(&mut self, frame_count: u16, tables: Fields) {
        let bundle_id = self.object_count + 2;
        let make_group = |name: &str, child_ids: &[u32]| {
            Fields::default().add_list(name.as_bytes()).add(&[bundle_id]).add_list(child_ids)
        };
        self.add_object("AnimBundleNode", Fields::from_node("clip", 0, &[]).add(&[bundle_id]));
        self.add_object("AnimBundle", make_group("clip", &[bundle_id + 1]).add(&[1.0_f32]).add(&[frame_count]));
        self.add_object("AnimChannelMatrixXfmTable", make_group("thing", &[]).add(&[0_u8, 0, 1, 1]).add(&tables.0));
    }

    pub fn load_model(&self) -> ailurus::Result<ailurus::prelude::Model> {
        ailurus::Loader::default().model_from_bytes("test.bam", &self.bytes)
    }
}
