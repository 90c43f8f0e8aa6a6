import { ClassMarks, MemberMarks, type AnyClassDecorator, type AnyMemberDecorator } from '../../common/decorators.js';

export interface ComponentOptions {
  /** Default: the class's name, with a small first letter. */
  readonly name?: string;
  /** Default `singleton`. */
  readonly scope?: 'singleton' | 'prototype';
  /** Makes the bean when it is first needed. */
  readonly lazy?: boolean;
  /** Prefers this bean where several have the type that is needed. */
  readonly primary?: boolean;
  /** The names of beans that must be ready first. */
  readonly dependsOn?: readonly string[];
}

export interface AutowiredOptions {
  /** The bean to inject, in place of a choice by type. */
  readonly name?: string;
  /** If false, the member is left alone when there is no such bean. Default true. */
  readonly required?: boolean;
}

export const components = new ClassMarks<ComponentOptions | string>();
export const autowired = new MemberMarks<AutowiredOptions | string>();
export const values = new MemberMarks<string>();
export const postConstructs = new MemberMarks<undefined>();
export const preDestroys = new MemberMarks<undefined>();

/** Makes a class that `context:component-scan` finds a bean. A string is the bean's name. */
export const Component: AnyClassDecorator & ((options?: ComponentOptions | string) => AnyClassDecorator) =
  components.optionalDecorator({});

/** Fills a field, or calls a method, with beans chosen by type and then by name. A string is the bean's name. */
export const Autowired: AnyMemberDecorator & ((options?: AutowiredOptions | string) => AnyMemberDecorator) =
  autowired.optionalDecorator({});

/** Fills a field, or calls a method, with a text such as `'${batch.size:50}'`, converted to the declared type. */
export function Value(text: string): AnyMemberDecorator {
  return values.decorator(text);
}

/** Calls a method, and awaits it, once the bean has its dependencies. */
export const PostConstruct: AnyMemberDecorator & (() => AnyMemberDecorator) =
  postConstructs.optionalDecorator(undefined);

/** Calls a method, and awaits it, when the unit stops, before the bean's dependencies are destroyed. */
export const PreDestroy: AnyMemberDecorator & (() => AnyMemberDecorator) = preDestroys.optionalDecorator(undefined);
