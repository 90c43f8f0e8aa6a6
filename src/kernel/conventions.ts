import type { ApplicationContext } from './application-context.js';

/** A bean that stands for the object that it makes. Any class with `getObject` and `getObjectType` is one. */
export interface FactoryBean<Product = unknown> {
  /** The container calls it after the factory's own properties are set and its init methods have run. */
  getObject(): Product | Promise<Product>;
  /** Never called: it only marks the class as a factory. */
  getObjectType?(): unknown;
  /** Called before `getObject`. If it gives false, the bean must have `scope="prototype"`. */
  isSingleton?(): boolean;
}

/** `destroy` can mean much else, so `unit.stop()` calls it only where a class says that it implements this. */
export interface DisposableBean {
  destroy(): unknown;
}

/**
 * A bean with either of these methods is made before the others, and sees each of them. A method may return a
 * replacement for the bean, or a promise of one; `undefined` keeps it.
 */
export interface BeanPostProcessor {
  /** The container calls it once the bean has its properties, before its init methods. */
  postProcessBeforeInitialization?(bean: unknown, name: string): unknown;
  /** The container calls it after the bean's init methods, before any other bean receives it. */
  postProcessAfterInitialization?(bean: unknown, name: string): unknown;
}

export interface InitializingBean {
  /** The container calls and awaits it after the bean's `@PostConstruct` methods, before its `init-method`. */
  afterPropertiesSet(): unknown;
}

export interface SmartInitializingSingleton {
  /** The container calls and awaits it once every singleton that is not lazy is initialised. */
  afterSingletonsInstantiated(): unknown;
}

export interface BeanNameAware {
  /** The container calls it once the bean has its properties, before its init methods. */
  setBeanName(name: string): void;
}

export interface ApplicationContextAware {
  /** The container calls it once the bean has its properties, before its init methods. */
  setApplicationContext(context: ApplicationContext): void;
}

export interface BeanFactoryAware {
  /** The same as `setApplicationContext`. */
  setBeanFactory(factory: ApplicationContext): void;
}

/** Places a bean among post-processors, or in an autowired collection. The lowest comes first. */
export interface Ordered {
  getOrder(): number;
}
