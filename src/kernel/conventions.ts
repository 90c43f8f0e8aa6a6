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
