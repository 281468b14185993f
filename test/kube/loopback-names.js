// Loopback is never proxied, so a test of proxies needs a host name. With this loaded, every name is 127.0.0.1.
import dns from "node:dns";

const { lookup } = dns;
dns.lookup = (_name, ...rest) => lookup("127.0.0.1", ...rest);
