//! A preprocessed and parsed shader stage.

use super::dialect::Dialect;
use super::parse::parse_stage;
use super::preprocess::PreprocessedStage;
use super::source::Source;
use super::symbol_table::{Declaration, DeclarationId, Storage, SymbolKind, SymbolTable, Variable};
use crate::diagnostic::{Diagnostic, Report, Result};
use crate::interface::Stage;

/// One parsed stage.
#[derive(Debug)]
pub(crate) struct TranslationUnit {
    pub stage: Stage,
    pub preprocessed: PreprocessedStage,
    pub symbol_table: SymbolTable,
}

impl TranslationUnit {
    /// Parses all of `source` as one stage, which need not have a `main`.
    pub fn parse(source: &Source, stage: Stage, dialect: &Dialect) -> Result<Self> {
        let preprocessed = PreprocessedStage::new(source, stage, dialect)?;
        match parse_stage(&preprocessed, stage, dialect) {
            Ok(symbol_table) => Ok(Self { stage, preprocessed, symbol_table }),
            Err(errors) => Err(preprocessed.source_map.create_report(errors).into()),
        }
    }

    /// Whether the user source defines a function named `function_name`, with a body.
    pub fn defines_function(&self, function_name: &str) -> bool {
        let has_body =
            |declaration: &Declaration| matches!(declaration.kind, SymbolKind::Function { has_body: true, .. });
        self.symbol_table.declarations.iter().any(|declaration| {
            declaration.name == function_name && !declaration.is_predeclared && has_body(declaration)
        })
    }

    /// Iterates over the global variables with `storage`, including predeclared ones, in source order.
    pub fn iter_globals(&self, storage: Storage) -> impl Iterator<Item = (DeclarationId, &Declaration, &Variable)> {
        let declarations = self.symbol_table.declarations.iter().enumerate();
        declarations.filter_map(move |(id, declaration)| {
            Some((id, declaration, declaration.as_variable().filter(|variable| variable.storage == storage)?))
        })
    }

    /// Renders `diagnostic`, whose span is that of a preprocessed token.
    pub fn create_report(&self, diagnostic: Diagnostic) -> Report {
        self.preprocessed.source_map.create_report([diagnostic])
    }

    /// Renders `diagnostic` into `report`. Does nothing if `report` is full.
    pub fn add_to_report(&self, report: &mut Report, diagnostic: Diagnostic) {
        self.preprocessed.source_map.add_to_report(report, diagnostic);
    }
}
