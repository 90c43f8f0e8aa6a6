import { attributeOf, NAMESPACES } from '../../config/element.js';
import type { Namespace } from '../namespace.js';
import { parseBean } from './bean.js';
import { JAVA_CLASSES } from './java-classes.js';
import { requireBean } from './values.js';

export const beansNamespace: Namespace = {
  uri: NAMESPACES.beans,
  elements: {
    bean: parseBean,
    alias(element, context) {
      const [name, alias] = [attributeOf(element, 'name'), attributeOf(element, 'alias')];
      if (!name || !alias) return;
      context.registry.alias(name.value, alias.value, element.location);
      requireBean(name, context);
    },
  },
  beanClasses: JAVA_CLASSES,
};
