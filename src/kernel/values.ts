import type { SourceLocation } from '../common/diagnostic.js';
import type { BeanDefinition } from './definition.js';
import type { Kind } from './kinds.js';

interface Located {
  readonly location: SourceLocation;
}

export interface Constant extends Located {
  readonly form: 'constant';
  readonly value: unknown;
}

/** The bean of that name. */
export interface Reference extends Located {
  readonly form: 'reference';
  readonly name: string;
  readonly expected?: Kind;
}

/** The one bean of a kind. Among several, the primary one, or else the one called `name`. */
export interface Candidate extends Located {
  readonly form: 'candidate';
  /** What needs the bean, for messages: `Reporter.clock`. */
  readonly target: string;
  readonly expected?: Kind;
  readonly name?: string;
  /** With no such bean, the value is `undefined`. */
  readonly optional?: boolean;
}

/** A bean that belongs to the one that receives it. */
export interface InnerBean extends Located {
  readonly form: 'inner';
  readonly definition: BeanDefinition;
  readonly expected?: Kind;
}

/** A value made of others, such as a list. */
export interface Composite extends Located {
  readonly form: 'composite';
  readonly parts: readonly Value[];
  /** Called for each instance that receives the value and, if no part is a bean, also while the unit is checked. */
  combine(parts: unknown[]): unknown;
}

/** A value that stands for a bean. */
export type Link = Reference | Candidate | InnerBean;

/** Something that a bean receives. */
export type Value = Constant | Composite | Link;

export function constant(value: unknown, location: SourceLocation): Constant {
  return { form: 'constant', value, location };
}

export function reference(name: string, location: SourceLocation, expected?: Kind): Reference {
  return { form: 'reference', name, location, expected };
}

export function candidate(wanted: Omit<Candidate, 'form'>): Candidate {
  return { form: 'candidate', ...wanted };
}

export function inner(definition: BeanDefinition, expected?: Kind): InnerBean {
  return { form: 'inner', definition, location: definition.location, expected };
}

/** By default, the array of its parts. */
export function composite(
  parts: readonly Value[],
  location: SourceLocation,
  combine?: Composite['combine'],
): Composite {
  return { form: 'composite', parts, location, combine: combine ?? ((all) => all) };
}

export function linksIn(value: Value): Link[] {
  return collectLinks([value], []);
}

export function linksOf({ dependsOn, inputs, injections }: BeanDefinition): Link[] {
  return collectLinks([...dependsOn, ...inputs, ...injections.map(({ value }) => value)], []);
}

/** This runs several times for each bean, and `flatMap` is slow. */
function collectLinks(values: readonly Value[], links: Link[]): Link[] {
  for (const value of values) {
    if (value.form === 'composite') collectLinks(value.parts, links);
    else if (value.form !== 'constant') links.push(value);
  }
  return links;
}

export function evaluate(value: Value, beanOf: (link: Link) => unknown): unknown {
  if (value.form === 'constant') return value.value;
  return value.form === 'composite' ? value.combine(value.parts.map((part) => evaluate(part, beanOf))) : beanOf(value);
}

/** The value, unless it needs a bean. */
export function knownValue(value: Value | undefined): unknown {
  return value && linksIn(value).length === 0 ? evaluate(value, () => undefined) : undefined;
}
