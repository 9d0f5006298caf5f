package settings

import (
	"cmp"
	"strings"
)

// Secret is what proves an SSH account's identity: a private key with its
// passphrase and certificate, or a password.
type Secret struct {
	PrivateKey, Passphrase, Certificate string
	Password                            string
}

// String keeps a secret out of anything that is printed.
func (Secret) String() string { return "(secret)" }

func secretSection(secure map[string]string) *section {
	values := make(map[string]any, len(secure))
	for key, value := range secure {
		// A secret that was reset stays behind as an empty string.
		if strings.TrimSpace(value) != "" {
			values[key] = value
		}
	}
	return &section{values: values, where: "secureJsonData"}
}

// parseSecrets picks a cluster's secret, and the one that its jump host may have to itself.
func parseSecrets(c *Cluster, cluster, secrets *section, name string) (login, jump Secret) {
	get := func(key string) string { return secrets.secret(name + "." + key) }
	key := Secret{PrivateKey: get("privateKey"), Passphrase: get("passphrase"), Certificate: get("certificate")}
	password := Secret{Password: get("password")}
	jumpKey := Secret{PrivateKey: get("jumpPrivateKey"), Passphrase: cmp.Or(get("jumpPassphrase"), key.Passphrase)}
	jumpPassword := Secret{Password: get("jumpPassword")}

	switch method := c.AuthMethod; {
	case c.Credentials != FromSettings:
	case method != "password" && key.PrivateKey != "":
		login = key
	case method != "keypair" && password.Password != "":
		login = password
	case method == "keypair":
		cluster.fail(`"authMethod" is keypair, but there is no private key: add one (%s.privateKey in secureJsonData)`, name)
	case method == "password":
		cluster.fail(`"authMethod" is password, but there is no password: add one (%s.password in secureJsonData)`, name)
	default:
		cluster.fail("there is no secret: add a private key or a password (%[1]s.privateKey or %[1]s.password in secureJsonData)", name)
	}

	switch {
	case jumpKey.PrivateKey != "":
		return login, jumpKey
	case jumpPassword.Password != "":
		return login, jumpPassword
	}
	return login, Secret{}
}

// secret keeps spaces, which may belong to a password. A line break comes from the file that held it.
func (s *section) secret(key string) string {
	value, _ := s.get(key).(string)
	return strings.Trim(value, "\r\n")
}
