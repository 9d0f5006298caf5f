package remote

// TrustsAny reports whether any key or authority is trusted for the host.
func (h HostKeys) TrustsAny() bool { return len(h.trusted)+len(h.authorities) > 0 }
