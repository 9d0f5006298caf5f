package collector

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path"
	"slices"
	"strings"
	"time"

	"queuescope/pkg/remote"
)

var errNotAllowed = errors.New("the host is not allowed")

// Hosts decides which hosts collectors may reach. With no pattern, that is any but
// this machine and its link, where a cloud keeps its credentials.
type Hosts struct {
	names    []string // with * and ?
	networks []netip.Prefix

	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial   remote.DialFunc
}

// ParseHosts reads names with * and ?, addresses and networks, split by commas or spaces.
func ParseHosts(patterns string) (Hosts, error) {
	h := Hosts{lookup: net.DefaultResolver.LookupNetIP, dial: new(net.Dialer).DialContext}
	for pattern := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(patterns, ",", " "))) {
		if network, err := netip.ParsePrefix(pattern); err == nil {
			h.networks = append(h.networks, network)
		} else if ip, err := netip.ParseAddr(pattern); err == nil {
			h.networks = append(h.networks, netip.PrefixFrom(ip, ip.BitLen()))
		} else if strings.ContainsAny(pattern, `/:[]\@`) {
			return h, fmt.Errorf("-allowed-hosts has %q: write a name such as *.example.org, an address, or a network such as 10.1.0.0/16, with no port", pattern)
		} else {
			h.names = append(h.names, strings.TrimSuffix(pattern, "."))
		}
	}
	return h, nil
}

func (h Hosts) allows(host string, ip netip.Addr) bool {
	if len(h.names)+len(h.networks) == 0 {
		return !ip.IsLoopback() && !ip.IsLinkLocalUnicast() && !ip.IsLinkLocalMulticast() && !ip.IsUnspecified()
	}
	return h.lists(host) || slices.ContainsFunc(h.networks, func(n netip.Prefix) bool { return n.Contains(ip) })
}

func (h Hosts) lists(host string) bool {
	_, notAddress := netip.ParseAddr(host)
	return slices.ContainsFunc(h.names, func(pattern string) bool {
		// 10.1.* is meant for addresses, and anybody can register 10.1.example.com.
		if pattern != "*" && strings.Trim(pattern, "0123456789.*?") == "" && notAddress != nil {
			return false
		}
		matched, _ := path.Match(pattern, host) // ParseHosts lets no malformed one through
		return matched
	})
}

// resolve returns those of a host's addresses that may be dialled.
func (h Hosts) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	refusal := fmt.Errorf("%w: ask the service's operator to add %s to -allowed-hosts", errNotAllowed, host)
	name := strings.TrimSuffix(host, ".")
	isLocal := name == "localhost" || strings.HasSuffix(name, ".localhost")
	if len(h.networks) == 0 && !h.lists(name) && (len(h.names) > 0 || isLocal) {
		return nil, refusal
	}
	ip, err := netip.ParseAddr(host)
	ips := []netip.Addr{ip}
	if err != nil {
		if ips, err = h.lookup(ctx, "ip", host); err != nil {
			if len(h.networks) > 0 && !h.lists(name) {
				return nil, fmt.Errorf("%w (its address cannot be found)", refusal)
			}
			return nil, err
		}
	}
	var allowed []netip.Addr
	for _, ip := range ips {
		if h.allows(name, ip.Unmap().WithZone("")) {
			allowed = append(allowed, ip.Unmap())
		}
	}
	if len(allowed) == 0 {
		return nil, refusal
	}
	return allowed, nil
}

// check refuses a host early. A name that leads nowhere yet passes, since each dial is checked too.
func (h Hosts) check(ctx context.Context, address string) error {
	host, _, _ := net.SplitHostPort(address)
	if _, err := h.resolve(ctx, host); errors.Is(err, errNotAllowed) {
		return err
	}
	return nil
}

// Dial dials the very address that it has checked, so a name cannot change its meaning in between.
func (h Hosts) Dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	host, port, _ := net.SplitHostPort(address)
	ips, err := h.resolve(ctx, host)
	for i, ip := range ips {
		share := time.Minute
		if deadline, ok := ctx.Deadline(); ok {
			share = time.Until(deadline) / time.Duration(len(ips)-i)
		}
		attempt, cancel := context.WithTimeout(ctx, share)
		conn, err = h.dial(attempt, network, net.JoinHostPort(ip.String(), port))
		cancel()
		if err == nil {
			break
		}
	}
	return conn, err
}
