//! The memory that a graph uses, and the proof that a replay may.

use std::ops::Range;
use std::sync::Arc;

use fatbin_device::__private::Access;

use crate::backend::Address;
use crate::order::Claim;
use crate::untyped::{Allocation, Span};
use crate::{Destination, Error, Result, Source, Total};

/// Memory that a replay borrows: `&` or `&mut` of a buffer, of pinned memory or of a view, or `&mut` of a [`Total`].
pub struct Loan<'a> {
    span: Span<'a>,
    access: Access,
}

impl<'a, M: Source> From<&'a M> for Loan<'a> {
    fn from(memory: &'a M) -> Self {
        let (span, _) = memory.elements();
        let access = Access::Read;
        Self { span, access }
    }
}

impl<'a, M: Destination> From<&'a mut M> for Loan<'a> {
    fn from(memory: &'a mut M) -> Self {
        let (span, _) = M::elements(memory);
        let access = Access::Write;
        Self { span, access }
    }
}

impl<'a> From<&'a mut Total> for Loan<'a> {
    fn from(total: &'a mut Total) -> Self {
        Self::from(&mut total.0)
    }
}

impl std::fmt::Debug for Loan<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Loan({} bytes to {:?})", self.span.bytes, self.access)
    }
}

#[derive(Default)]
pub struct Holdings(Vec<Holding>);

/// A graph has one for each allocation, so the count of the `Arc` tells whether anything else has it.
struct Holding {
    allocation: Arc<Allocation>,
    uses: Vec<(Range<Address>, Access)>,
}

impl Holdings {
    pub fn add(&mut self, allocation: &Arc<Allocation>, range: Range<Address>, access: Access) {
        let is_this = |holding: &Holding| Arc::ptr_eq(&holding.allocation, allocation);
        let index = self.0.iter().position(is_this).unwrap_or(self.0.len());
        if index == self.0.len() {
            self.0.push(Holding {
                allocation: allocation.clone(),
                uses: Vec::new(),
            });
        }
        let uses = &mut self.0[index].uses;
        match uses.iter_mut().find(|(known, _)| *known == range) {
            Some((_, known)) if access == Access::Write => *known = access,
            Some(_) => {}
            None => uses.push((range, access)),
        }
    }

    /// Fails unless each use is of memory that only this graph has, or is covered by one of `loans`.
    pub fn check(&mut self, loans: &[Loan]) -> Result<()> {
        for Holding { allocation, uses } in &mut self.0 {
            if Arc::get_mut(allocation).is_some() {
                continue;
            }
            for (range, access) in &*uses {
                let covers = |loan: &Loan| {
                    let lent = loan.span.range();
                    Arc::ptr_eq(loan.span.allocation, allocation)
                        && (lent.start <= range.start && range.end <= lent.end)
                        && (loan.access == Access::Write || *access == Access::Read)
                };
                if !loans.iter().any(covers) {
                    return Err(not_lent(allocation, *access));
                }
            }
        }
        Ok(())
    }

    pub fn claims(&self) -> impl Iterator<Item = Claim<'_>> + Clone {
        self.0.iter().flat_map(|holding| {
            holding.uses.iter().map(|(range, access)| Claim {
                ledger: &holding.allocation.ledger,
                range: range.clone(),
                access: *access,
            })
        })
    }
}

fn not_lent(allocation: &Allocation, access: Access) -> Error {
    let (verb, borrow) = match access {
        Access::Read => ("reads", "&"),
        Access::Write => ("writes", "&mut "),
    };
    Error::InvalidArgument(format!(
        "the graph {verb} a buffer of {} bytes that its replay does not borrow: add `.with({borrow}buffer)`; one that two graphs use must be kept for that",
        allocation.bytes
    ))
}
