import { ConfigurationError, type SourceLocation } from '../common/diagnostic.js';
import { messageOf } from '../common/errors.js';
import { nameOf, type BeanDefinition } from './definition.js';

export function errorAt(location: SourceLocation, message: string, cause?: unknown): ConfigurationError {
  return new ConfigurationError([{ ...location, severity: 'error', message }], cause === undefined ? {} : { cause });
}

/** Shows what a bean threw at the place where the bean, or the setting at fault, is written. */
export function failureOf(definition: BeanDefinition, error: unknown): ConfigurationError {
  if (error instanceof ConfigurationError) return error;
  const { location, message } = definition.explain?.(error) ?? {
    location: definition.location,
    message: `bean "${nameOf(definition)}" failed to start: ${messageOf(error)}`,
  };
  return errorAt(location, message, error);
}
