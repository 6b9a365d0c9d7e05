// Loaded into each Node process that runs an example. HTTP, TLS and fetch all connect through this method.
require('node:net').Socket.prototype.connect = () => {
  throw new Error('An example may not open a network connection.');
};
