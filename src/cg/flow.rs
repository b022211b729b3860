//! Flow-insensitive data-flow analysis of the functions reachable from the entry point.
//!
//! Each leaf of each variable is a node, and an edge means that one may receive its value from another,
//! in any statement order. The graph determines which inputs are live, so that the host must supply
//! them, and which uniforms each sampler variable may refer to.

use rustc_hash::FxHashMap;

use super::check::EntryPoint;
use super::ir::{CallSite, Constness, ExprId, ExprList, FnId, Kind, Program, Stmt, Storage, VarId};
use super::types::Ty;
use crate::diagnostic::Diagnostic;
use crate::syntax::symbol::NameTable;

pub(super) type Node = u32;

/// The sink for unused values.
const DEAD: Node = 0;
/// The sink for values that are always live: outputs, conditions and indices.
const LIVE: Node = 1;

pub(super) struct DataFlow<'a> {
    program: &'a Program,
    /// The first node of each variable, or `DEAD` if it is never referenced.
    variable_nodes: Vec<Node>,
    /// The first node of each function's return value, or `DEAD` if it is unreachable.
    result_nodes: Vec<Node>,
    /// The head of each node's list of incoming edges: a 1-based index into `edges`, or 0.
    last_edges: Vec<u32>,
    edges: Vec<Edge>,
    live_nodes: Vec<bool>,
    written_nodes: Vec<bool>,
    unvisited_functions: Vec<FnId>,
    unvisited_statics: Vec<VarId>,
    /// The node of the sampler operand of each texture lookup.
    pub lookup_sampler_nodes: FxHashMap<ExprId, Node>,
    /// Whether any sampler is more than a read-only uniform or parameter, such as a local or a field.
    pub has_indirect_samplers: bool,
}

/// An entry of a node's linked list of incoming edges.
#[derive(Clone, Copy)]
struct Edge {
    source: Node,
    /// The previous edge into the same node: a 1-based index into `edges`, or 0.
    previous_edge: u32,
}

/// A range of consecutive leaves of a value.
#[derive(Clone, Copy)]
struct LeafRange {
    start: u32,
    count: u32,
}

/// The node of the leaf at `offset` in a value that starts at `node`. The two sinks absorb every leaf.
fn offset_node(node: Node, offset: u32) -> Node {
    if node <= LIVE { node } else { node + offset }
}

impl<'a> DataFlow<'a> {
    pub fn new(program: &'a Program, entry: EntryPoint) -> Self {
        let mut flow = Self {
            program,
            variable_nodes: vec![DEAD; program.variables.len()],
            result_nodes: vec![DEAD; program.functions.len()],
            last_edges: vec![0; 2],
            edges: Vec::new(),
            live_nodes: Vec::new(),
            written_nodes: vec![false; 2],
            unvisited_functions: Vec::new(),
            unvisited_statics: Vec::new(),
            lookup_sampler_nodes: FxHashMap::default(),
            has_indirect_samplers: false,
        };
        let result_node = flow.register_function(entry.function);
        for &parameter in program[entry.function].parameters.iter().filter(|&&id| program[id].qualifiers.is_output) {
            flow.register_variable(parameter);
        }
        if let Some(result) = entry.result {
            let node = flow.register_variable(result);
            let all_leaves = flow.get_leaf_range(program[result].ty);
            flow.add_edges(result_node, all_leaves, node);
            flow.written_nodes[node as usize..][..all_leaves.count as usize].fill(true);
        }
        flow.drain_worklists();
        let mut live_nodes = vec![false; flow.last_edges.len()];
        flow.traverse_sources(LIVE, |node| !std::mem::replace(&mut live_nodes[node as usize], true));
        Self { live_nodes, ..flow }
    }

    fn drain_worklists(&mut self) {
        let program = self.program;
        loop {
            if let Some(function) = self.unvisited_functions.pop() {
                self.visit_block(&program[function].body, self.result_nodes[function.index()]);
            } else if let Some(variable) = self.unvisited_statics.pop() {
                if let Some(value) = program[variable].initializer {
                    self.visit_expression(value, self.variable_nodes[variable.index()]);
                }
            } else {
                return;
            }
        }
    }

    /// Visits `start` and its transitive sources. `mark_visited` returns whether its node was unvisited.
    fn traverse_sources(&self, start: Node, mut mark_visited: impl FnMut(Node) -> bool) {
        let mut stack = vec![start];
        while let Some(node) = stack.pop() {
            if mark_visited(node) {
                stack.extend(self.iter_sources(node));
            }
        }
    }

    /// The direct predecessors of `node`.
    fn iter_sources(&self, node: Node) -> impl Iterator<Item = Node> {
        let get_edge = |index: u32| Some(self.edges[index.checked_sub(1)? as usize]);
        std::iter::successors(get_edge(self.last_edges[node as usize]), move |edge| get_edge(edge.previous_edge))
            .map(|edge| edge.source)
    }

    /// The first node of `variable`, if reachable code references it.
    pub fn get_node(&self, variable: VarId) -> Option<Node> {
        Some(self.variable_nodes[variable.index()]).filter(|&node| node != DEAD)
    }

    pub fn is_reachable(&self, function: FnId) -> bool {
        self.result_nodes[function.index()] != DEAD
    }

    pub fn is_live(&self, node: Node) -> bool {
        self.live_nodes[node as usize]
    }

    /// Whether any leaf of `variable` is live, or `None` if reachable code never references it.
    pub fn is_variable_live(&self, variable: VarId) -> Option<bool> {
        let first_node = self.get_node(variable)?;
        Some((0..self.get_leaf_range(self.program[variable].ty).count).any(|leaf| self.is_live(first_node + leaf)))
    }

    pub fn is_written(&self, node: Node) -> bool {
        self.written_nodes[node as usize]
    }

    /// For each node that flows into a lookup, a bit mask of the `origins` (at most 64) that may reach it.
    pub fn propagate_samplers(&self, origins: impl Iterator<Item = Node>) -> FxHashMap<Node, u64> {
        let mut sampler_masks = FxHashMap::default();
        let mut successors = FxHashMap::<Node, Vec<Node>>::default();
        for &lookup in self.lookup_sampler_nodes.values() {
            self.traverse_sources(lookup, |node| sampler_masks.insert(node, 0).is_none());
        }
        for &node in sampler_masks.keys() {
            for source in self.iter_sources(node) {
                successors.entry(source).or_default().push(node);
            }
        }
        let mut stack: Vec<(Node, u64)> = origins.zip(0..).map(|(node, bit)| (node, 1 << bit)).collect();
        while let Some((node, bit)) = stack.pop() {
            if let Some(mask) = sampler_masks.get_mut(&node).filter(|mask| **mask & bit == 0) {
                *mask |= bit;
                stack.extend(successors.get(&node).into_iter().flatten().map(|&next| (next, bit)));
            }
        }
        sampler_masks
    }

    /// The reachable functions in topological order, callees first. A cycle is a recursion error.
    pub fn sort_call_graph(&self, names: &NameTable) -> Result<Vec<FnId>, Box<Diagnostic>> {
        let function_count = self.result_nodes.len();
        let mut order = Vec::new();
        let mut is_entered = vec![false; function_count];
        let mut is_finished = vec![false; function_count];
        for root in (0..function_count as u32).map(FnId).filter(|&root| self.is_reachable(root)) {
            if is_entered[root.index()] {
                continue;
            }
            is_entered[root.index()] = true;
            let mut stack = vec![(root, self.program[root].call_sites.iter())];
            while let Some((caller, calls)) = stack.last_mut() {
                match calls.find(|call| self.is_reachable(call.callee) && !is_finished[call.callee.index()]) {
                    Some(&CallSite { callee, span }) if is_entered[callee.index()] => {
                        let name = names.get_spelling(self.program[callee].name.symbol);
                        let error = Diagnostic::error(format!("this call of `{name}` is recursive")).at(span);
                        return Err(Box::new(error.note("shaders have no call stack, so recursion is not supported")));
                    }
                    Some(&CallSite { callee, .. }) => {
                        is_entered[callee.index()] = true;
                        stack.push((callee, self.program[callee].call_sites.iter()));
                    }
                    None => {
                        is_finished[caller.index()] = true;
                        order.push(*caller);
                        stack.pop();
                    }
                }
            }
        }
        Ok(order)
    }

    fn get_leaf_range(&self, ty: Ty) -> LeafRange {
        LeafRange { start: 0, count: self.program.types.get_size(ty).leaf_count }
    }

    fn allocate_nodes(&mut self, count: u32) -> Node {
        let first_node = self.last_edges.len();
        self.last_edges.resize(first_node + count as usize, 0);
        self.written_nodes.resize(first_node + count as usize, false);
        first_node as Node
    }

    fn register_variable(&mut self, id: VarId) -> Node {
        if self.variable_nodes[id.index()] == DEAD {
            let variable = &self.program[id];
            let all_leaves = self.get_leaf_range(variable.ty);
            let node = self.allocate_nodes(all_leaves.count);
            self.variable_nodes[id.index()] = node;
            match variable.storage {
                Storage::Static => self.unvisited_statics.push(id),
                Storage::EntryPoint | Storage::FileScope if variable.qualifiers.is_output => {
                    self.add_edges(node, all_leaves, LIVE)
                }
                Storage::Emitted(..) => self.add_edges(node, all_leaves, LIVE),
                _ => {}
            }
            let is_direct_sampler =
                matches!(variable.storage, Storage::EntryPoint | Storage::FileScope | Storage::Parameter)
                    && matches!(variable.ty, Ty::Sampler(Some(_)))
                    && !(variable.is_written || variable.qualifiers.is_output);
            self.has_indirect_samplers |= !is_direct_sampler && self.program.types.get_size(variable.ty).has_sampler;
        }
        self.variable_nodes[id.index()]
    }

    fn register_function(&mut self, id: FnId) -> Node {
        if !self.is_reachable(id) {
            self.result_nodes[id.index()] =
                self.allocate_nodes(self.get_leaf_range(self.program[id].return_type).count);
            self.unvisited_functions.push(id);
        }
        self.result_nodes[id.index()]
    }

    /// Adds an edge from each of `leaves` of the value at `source` to consecutive nodes from `destination`.
    fn add_edges(&mut self, source: Node, leaves: LeafRange, destination: Node) {
        if destination == DEAD {
            return;
        }
        for offset in 0..leaves.count {
            let last_edge = &mut self.last_edges[offset_node(destination, offset) as usize];
            self.edges.push(Edge { source: offset_node(source, leaves.start + offset), previous_edge: *last_edge });
            *last_edge = self.edges.len() as u32;
        }
    }

    fn visit_block(&mut self, block: &[Stmt], result: Node) {
        for statement in block {
            match statement {
                Stmt::Declare(variable, value) => {
                    let node = self.register_variable(*variable);
                    if let Some(value) = *value {
                        self.visit_expression(value, node);
                    }
                }
                Stmt::Expr(value) if self.program[*value].constness == Constness::Effectful => {
                    self.visit_expression(*value, DEAD)
                }
                Stmt::Block(inner) => self.visit_block(inner, result),
                Stmt::If(branches, else_body) => {
                    for (condition, body) in branches {
                        self.visit_expression(*condition, LIVE);
                        self.visit_block(body, result);
                    }
                    self.visit_block(else_body, result);
                }
                Stmt::Loop(loop_statement) => {
                    if let Some(condition) = loop_statement.condition {
                        self.visit_expression(condition, LIVE);
                    }
                    if let Some(step) = loop_statement.step {
                        self.visit_expression(step, DEAD);
                    }
                    self.visit_block(&loop_statement.initializer, result);
                    self.visit_block(&loop_statement.body, result);
                }
                Stmt::Switch(value, body) => {
                    self.visit_expression(*value, LIVE);
                    self.visit_block(body, result);
                }
                Stmt::Return(Some(value)) => self.visit_expression(*value, result),
                _ => {}
            }
        }
    }

    fn visit_expression(&mut self, id: ExprId, destination: Node) {
        self.visit_leaves(id, self.get_leaf_range(self.program[id].ty), destination);
    }

    /// Visits `id`, whose `leaves` flow to consecutive nodes from `destination`.
    fn visit_leaves(&mut self, id: ExprId, leaves: LeafRange, destination: Node) {
        let program = self.program;
        let expr = self.program[id];
        let is_numeric = expr.ty.as_numeric().is_some();
        self.has_indirect_samplers |=
            !is_numeric && !matches!(expr.kind, Kind::Variable(_)) && program.types.get_size(expr.ty).has_sampler;
        match expr.kind {
            Kind::Variable(variable) => {
                let node = self.register_variable(variable);
                self.add_edges(node, leaves, destination);
            }
            Kind::Field(base, field_index) => {
                let first_leaf =
                    leaves.start + program.types.get_fields(program[base].ty)[field_index as usize].first_leaf;
                self.visit_leaves(base, LeafRange { start: first_leaf, ..leaves }, destination);
            }
            Kind::Index(base, index) => {
                self.visit_leaves(base, leaves, destination);
                self.visit_expression(index, if is_numeric { destination } else { LIVE });
            }
            Kind::Convert(fill_value) if !is_numeric => self.visit_expression(fill_value, LIVE),
            Kind::Construct(list) if !is_numeric => self.visit_constructor(expr.ty, list, leaves, destination),
            Kind::Select(condition, if_true, if_false) => {
                let is_pure = is_numeric && expr.constness > Constness::Effectful;
                self.visit_expression(condition, if is_pure { destination } else { LIVE });
                self.visit_leaves(if_true, leaves, destination);
                self.visit_leaves(if_false, leaves, destination);
            }
            Kind::Assign(_, target, value) => {
                let lvalue_node = self.visit_lvalue(target);
                self.visit_expression(value, lvalue_node);
                self.add_edges(lvalue_node, leaves, destination);
            }
            Kind::Increment { target, .. } => {
                let lvalue_node = self.visit_lvalue(target);
                self.add_edges(lvalue_node, leaves, destination);
            }
            Kind::Sequence(list) => {
                let Some((&final_operand, side_effects)) = program[list].split_last() else { return };
                for &side_effect in side_effects {
                    self.visit_expression(side_effect, DEAD);
                }
                self.visit_leaves(final_operand, leaves, destination);
            }
            Kind::Call(function, list) => {
                self.visit_arguments(function, list);
                let result = self.register_function(function);
                self.add_edges(result, leaves, destination);
            }
            Kind::Builtin(builtin, list) if builtin.has_side_effects() => {
                for (position, &argument) in program[list].iter().enumerate() {
                    if builtin.is_output(position) {
                        self.visit_lvalue(argument);
                    } else {
                        self.visit_expression(argument, LIVE);
                    }
                }
            }
            Kind::Lookup(_, list) => {
                let sampler = self.lookup_sampler_nodes.get(&id).copied().unwrap_or_else(|| self.allocate_nodes(1));
                self.lookup_sampler_nodes.insert(id, sampler);
                self.add_edges(sampler, leaves, destination);
                self.visit_expression(program[list][0], sampler);
                for &argument in &program[list][1..] {
                    self.visit_expression(argument, destination);
                }
            }
            kind => kind.visit_operands(program, |operand| self.visit_expression(operand, destination)),
        }
    }

    fn visit_constructor(&mut self, ty: Ty, operands: ExprList, leaves: LeafRange, destination: Node) {
        let program = self.program;
        for (index, &operand) in program[operands].iter().enumerate() {
            let start = program.types.get_fields(ty).get(index).map_or(0, |field| field.first_leaf);
            let end = start + self.get_leaf_range(program[operand].ty).count;
            let overlap_start = start.max(leaves.start);
            let overlap_end = end.min(leaves.start + leaves.count);
            if overlap_start < overlap_end {
                let overlap = LeafRange { start: overlap_start - start, count: overlap_end - overlap_start };
                self.visit_leaves(operand, overlap, offset_node(destination, overlap_start - leaves.start));
            } else {
                self.visit_expression(operand, DEAD);
            }
        }
    }

    fn visit_arguments(&mut self, function: FnId, arguments: ExprList) {
        let program = self.program;
        for (&argument, &parameter) in program[arguments].iter().zip(&program[function].parameters) {
            let node = self.register_variable(parameter);
            let all_leaves = self.get_leaf_range(program[parameter].ty);
            if !program[parameter].qualifiers.is_output {
                self.visit_expression(argument, node);
                continue;
            }
            let lvalue_node = self.visit_lvalue(argument);
            self.add_edges(node, all_leaves, lvalue_node);
            if program[parameter].qualifiers.is_input {
                self.add_edges(lvalue_node, all_leaves, node);
            }
        }
    }

    /// Marks the lvalue `id` as written, and returns its first node.
    fn visit_lvalue(&mut self, id: ExprId) -> Node {
        let program = self.program;
        let mut lvalue = id;
        let mut offset = 0;
        while let Some(base) = program[lvalue].kind.get_base_operand() {
            if let Kind::Field(_, index) = program[lvalue].kind {
                offset += program.types.get_fields(program[base].ty)[index as usize].first_leaf;
            }
            program[lvalue].kind.visit_operands(program, |operand| {
                if operand != base {
                    self.visit_expression(operand, LIVE);
                }
            });
            lvalue = base;
        }
        let Kind::Variable(variable) = program[lvalue].kind else { return DEAD };
        let node = self.register_variable(variable) + offset;
        let count = self.get_leaf_range(program[id].ty).count;
        self.written_nodes[node as usize..][..count as usize].fill(true);
        node
    }
}
