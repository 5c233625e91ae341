/** `wrap` calls `after(object, args, result)` at each call of a class's method, until `restore`. */
export function methodSpies() {
  const undo = [];
  return {
    wrap({ prototype }, method, after) {
      const original = prototype[method];
      prototype[method] = function (...args) {
        const result = original.apply(this, args);
        after(this, args, result);
        return result;
      };
      undo.push(() => Object.assign(prototype, { [method]: original }));
    },
    restore() {
      for (const step of undo) step();
    },
  };
}
