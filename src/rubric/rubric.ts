import type { Check } from './check.ts'

/** One checkbox of expected.md, and so one test. */
export interface Item {
  /** The checkbox's line, from 1. No two items share one. */
  line: number
  /** The test's name: the item's prose, or its checks where it has none. Unique within a rubric. */
  title: string
  /** All that the item asks, on one line, without its `known:` mark and hint. This is what a judge reads. */
  text: string
  /** With none, the item is prose. */
  checks: Check[]
  known?: string
  hint?: string
  /** The item starts with `TODO`: it waits for a person, and cannot pass. */
  draft?: true
  /** Why the item cannot be graded, with the remedy. A draft has one too. */
  problem?: string
}

export interface Rubric {
  /** Never empty: a rubric with no checkbox yields one item with a `problem`, so that it is a red test. */
  items: Item[]
  warnings: { line: number; message: string }[]
  /** The first top-level heading. */
  title?: string
  /** The Markdown under a "Root cause" (or 根因) heading, where a person has written one. */
  rootCause?: string
}
