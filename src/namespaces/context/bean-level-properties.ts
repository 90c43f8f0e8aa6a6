import type { ParserContext } from '../parser-context.js';

/** The properties that a unit is deployed with: those of `pu.properties`, `--properties` and `-D`. */
export interface BeanLevelProperties {
  getContextProperties(): Record<string, string>;
  /** The same for every bean, as a unit cannot be given properties for one bean alone. */
  getMergedBeanProperties(beanName: string): Record<string, string>;
}

export interface BeanLevelPropertiesAware {
  setBeanLevelProperties(properties: BeanLevelProperties): void;
}

export interface BeanLevelMergedPropertiesAware {
  setMergedBeanLevelProperties(properties: Record<string, string>): void;
}

export function beanLevelProperties({ configuration }: ParserContext): BeanLevelProperties {
  const all = () => Object.fromEntries([...configuration.deploymentProperties].map(([key, { value }]) => [key, value]));
  return { getContextProperties: all, getMergedBeanProperties: all };
}
