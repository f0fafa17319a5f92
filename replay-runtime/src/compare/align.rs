//! Pairs the items of two lists, so that one lost item is one difference and not a shifted tail.

use std::collections::HashMap;
use std::hash::Hash;

use crate::contract::node::Node;

/// How the items of a baseline list relate to those of the actual one.
pub struct Alignment<'a> {
    baseline: &'a [&'a dyn Node],
    actual: &'a [&'a dyn Node],
    /// For each baseline item, the actual item that it is.
    pub partners: Vec<Option<usize>>,
    /// For each actual item, whether it has a partner.
    pub taken: Vec<bool>,
    /// For each baseline item, whether it is out of order.
    pub moved: Vec<bool>,
}

impl<'a> Alignment<'a> {
    pub fn new(baseline: &'a [&'a dyn Node], actual: &'a [&'a dyn Node]) -> Self {
        let mut this = Self {
            baseline,
            actual,
            partners: vec![None; baseline.len()],
            taken: vec![false; actual.len()],
            moved: vec![false; baseline.len()],
        };
        if baseline.len() == actual.len() {
            this.pair_in_place();
        }
        this.pair_by(|_, _, item| item.identity());
        // What is left has no id, or the store rewrote it.
        this.pair_by(|_, _, item| Some(content(item)));
        this.find_moves();
        this.pair_within_gaps();
        this
    }

    fn pair_in_place(&mut self) {
        for (index, (a, b)) in self.baseline.iter().zip(self.actual).enumerate() {
            if a.identity().map_or_else(|| a.same(*b), |id| b.identity() == Some(id)) {
                (self.partners[index], self.taken[index]) = (Some(index), true);
            }
        }
    }

    /// Pairs unpaired items that have the same key, in order. `key` is told if one is a baseline item.
    fn pair_by<K: Eq + Hash>(&mut self, key: impl Fn(bool, usize, &'a dyn Node) -> Option<K>) {
        if !self.partners.contains(&None) || !self.taken.contains(&false) {
            return;
        }
        // For each key its first free item, and for each item the next with the same key.
        let mut first = HashMap::with_capacity(self.taken.iter().filter(|taken| !**taken).count());
        let mut next = vec![None; self.actual.len()];
        for index in (0..self.actual.len()).rev().filter(|index| !self.taken[*index]) {
            if let Some(key) = key(false, index, self.actual[index]) {
                next[index] = first.insert(key, Some(index)).flatten();
            }
        }
        for (index, partner) in self.partners.iter_mut().enumerate() {
            if partner.is_none()
                && let Some(key) = key(true, index, self.baseline[index])
                && let Some(free) = first.get_mut(&key)
                && let Some(found) = *free
            {
                (*partner, self.taken[found], *free) = (Some(found), true, next[found]);
            }
        }
    }

    /// Marks the fewest pairs whose removal leaves the rest in order.
    fn find_moves(&mut self) {
        // The longest increasing subsequence, by patience sorting.
        let mut pile_tops: Vec<usize> = Vec::new();
        let mut before = vec![None; self.partners.len()];
        for (index, partner) in self.partners.iter().enumerate().filter(|(_, p)| p.is_some()) {
            self.moved[index] = true;
            let pile = match pile_tops.last() {
                Some(top) if self.partners[*top] < *partner => pile_tops.len(),
                _ => pile_tops.partition_point(|top| self.partners[*top] < *partner),
            };
            before[index] = pile.checked_sub(1).map(|left| pile_tops[left]);
            match pile_tops.get_mut(pile) {
                Some(top) => *top = index,
                None => pile_tops.push(index),
            }
        }
        for index in std::iter::successors(pile_tops.last().copied(), |index| before[*index]) {
            self.moved[index] = false;
        }
    }

    /// An item with no id that changed is still the one between the same neighbours.
    fn pair_within_gaps(&mut self) {
        let mut gap_of_baseline = Vec::with_capacity(self.baseline.len());
        let mut anchors = Vec::new();
        for (partner, moved) in self.partners.iter().zip(&self.moved) {
            gap_of_baseline.push(anchors.len());
            anchors.extend(partner.filter(|_| !moved));
        }
        self.pair_by(|is_baseline, index, item| {
            item.identity().is_none().then(|| match is_baseline {
                true => gap_of_baseline[index],
                false => anchors.partition_point(|anchor| *anchor < index),
            })
        });
    }
}

fn content(item: &dyn Node) -> String {
    let mut json = item.json();
    if let (Some(_), Some(fields)) = (item.identity(), json.as_object_mut()) {
        fields.remove("id");
    }
    json.to_string()
}
