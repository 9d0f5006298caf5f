// Stack is what the containers of docker-compose.yaml run, besides their images' own servers.
package main

import (
	"errors"
	"fmt"
	"os"

	"queuescope/tests/lab"
)

var commands = map[string]func(volume) error{
	"install": func(volume) error { return errors.Join(lab.Install(), lab.InstallStorePlugins()) },
	"setup":   setUp,
	"stores":  addStores,
	"cluster": runCluster,
}

func main() {
	if len(os.Args) != 2 || commands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "Usage: stack install|setup|stores|cluster")
		os.Exit(2)
	}
	if err := commands[os.Args[1]](volume(os.Getenv("SECRETS"))); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
