import { describeWebGLConformance } from '../helpers/webgl-conformance.js';

describeWebGLConformance({ WEBGL_USE_SHAPES_UNIFORMS: true });
