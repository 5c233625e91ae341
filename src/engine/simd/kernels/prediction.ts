// The entry of the small binary that a model needs to predict.
export { sweep } from './sweep';
export { traverse } from './traverse';
