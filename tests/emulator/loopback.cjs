// emulate listens on every interface and has no option for that. Loaded before it, this moves its
// server to a free port on loopback and prints where the socket really is.
const { Server } = require("node:net");
const listen = Server.prototype.listen;

Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => {
    const { address, port } = this.address();
    console.log(`Listening at http://${address}:${port}`);
  });
};
