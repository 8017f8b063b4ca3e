// The system skill answers everyday questions about a server: its disks, memory, processes,
// ports, services, containers, logs and files. docs/system.md is its manual.
package main

import "aromba/sdk"

func init() {
	sdk.Tool("disk", "Space and inodes of each disk", disk)

	sdk.Command(sdk.Chat{
		Name: "disk", Usage: "[FOLDER]", Summary: "Free space, or what is biggest in a folder",
		Topics: []string{"disk", "space", "full", "storage", "inode", "big", "large", "drive"},
	}, func(server *sdk.Server, _ []string) (disks, error) { return disk(server, struct{}{}) })
}

func main() { sdk.Main() }
