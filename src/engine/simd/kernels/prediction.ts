// The entry of the small binary that a model needs to predict.
export { traverse } from './traverse';
