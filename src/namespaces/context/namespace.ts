import { NAMESPACES } from '../../config/element.js';
import { ignoredElement, type Namespace } from '../namespace.js';
import { applyMappingFiles } from '../os-core/mapping-files.js';
import { applyScheduled, applyScheduledLate } from '../scheduling/apply-scheduled.js';
import { switchOn } from '../switches.js';
import { ANNOTATION_CONFIG, applyDecorators, applyLifecycleDecoratorsLate } from './annotation-config.js';
import { applyCallbacks } from './callbacks.js';
import { addGivenComponents, parseComponentScan } from './component-scan.js';
import { components, repositories, services } from './decorators.js';
import { isInjectable } from './inversify.js';

export const contextNamespace: Namespace = {
  uri: NAMESPACES.context,
  elements: {
    'annotation-config': switchOn(ANNOTATION_CONFIG),
    'component-scan': parseComponentScan,
    'mbean-export': ignoredElement('there is no JMX'),
    'mbean-server': ignoredElement('there is no JMX'),
  },
  beanClasses: {
    'org.springframework.beans.factory.annotation.AutowiredAnnotationBeanPostProcessor': switchOn(ANNOTATION_CONFIG),
    'org.springframework.context.annotation.CommonAnnotationBeanPostProcessor': switchOn(ANNOTATION_CONFIG),
  },
  stereotypes: {
    Component: (type) => components.own(type) !== undefined,
    Service: (type) => services.own(type) === true,
    Repository: (type) => repositories.own(type) === true,
    injectable: isInjectable,
  },
  prepare(context) {
    context.afterDefinitions(() => applyMappingFiles(context), { early: true });
    context.afterDefinitions(() => addGivenComponents(context), { early: true });
    context.eachBean((definition, type) => applyDecorators(definition, type, context));
    context.eachBean((definition, type) => applyScheduled(definition, type, context));
    context.beforeLinking(() => {
      for (const bean of context.registry.withInnerBeans()) {
        applyCallbacks(bean, context);
        if (!bean.fromFactory || bean.type) continue;
        if (context.isEnabled(ANNOTATION_CONFIG)) applyLifecycleDecoratorsLate(bean);
        applyScheduledLate(bean, context);
      }
    });
  },
};
