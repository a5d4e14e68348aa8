const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, "$1");

function isInRange(host: string, range: string): boolean {
  // Taken only here, since every command loads this file.
  const { BlockList, isIP } = process.getBuiltinModule("node:net");
  const [start = "", bits] = range.split("/");
  const version = isIP(host);
  if (!version || isIP(start) !== version || Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(start, Number(bits), family);
  return list.check(host, family);
}

/** Whether `NO_PROXY` names the address: by `*`, its host, a domain above that, or a range such as `10.0.0.0/8`. */
export function isExcepted(noProxy: string, { protocol, hostname, port }: URL): boolean {
  const host = withoutBrackets(hostname);
  const ownPort = port || (protocol === "https:" ? "443" : "80");
  return (noProxy.toLowerCase().match(/[^\s,]+/g) ?? []).some((entry) => {
    if (entry === "*") return true;
    if (/^[^/]+\/\d+$/.test(entry)) return isInRange(host, entry);
    const [, name = entry, onlyPort = ownPort] = /^([^:]+|\[.+\]):(\d+)$/.exec(entry) ?? [];
    return onlyPort === ownPort && `.${host}`.endsWith(`.${withoutBrackets(name).replace(/^\*?\./, "")}`);
  });
}
