package layout

import (
	"path/filepath"
	"strconv"
)

// AppManifests is the one folder that the dashboard shares with the operator, through the group AppsGroup.
func (h Home) AppManifests() string          { return h.join("etc/aromba/apps") }
func (h Home) AppManifest(app string) string { return filepath.Join(h.AppManifests(), app+".toml") }

// AppLock is held by a command that has put a manifest in the shared folder, and may yet take it back.
func (h Home) AppLock(app string) string { return filepath.Join(h.Sockets(), "app-"+app+".lock") }

const AppsGroup = "aromba-apps"

// RootAllow has lines of an app and the user that it may run as. LegacyAllow has units that may be adopted.
func (h Home) RootAllow() string   { return h.join("etc/aromba/warden/root.allow") }
func (h Home) LegacyAllow() string { return h.join("etc/aromba/warden/legacy.allow") }

// Apps lies apart from Aromba's own data, since apps outlive an uninstall.
func (h Home) Apps() string { return h.join("var/lib/aromba-apps") }

// AppRecords is root's alone: what is applied, the history, the secrets and the env files.
func (h Home) AppRecords() string          { return filepath.Join(h.Apps(), "records") }
func (h Home) AppRecord(app string) string { return filepath.Join(h.AppRecords(), app) }

// AppHome is an app's $HOME, which lasts through every deploy.
func (h Home) AppHome(app string) string { return filepath.Join(h.Apps(), "homes", app) }

func (h Home) AppReleases(app string) string { return filepath.Join(h.Apps(), "releases", app) }
func (h Home) AppRelease(app string, number int) string {
	return filepath.Join(h.AppReleases(app), strconv.Itoa(number))
}

// DynamicDNS is root's alone: ddclient's file for each domain, with its token.
func (h Home) DynamicDNS() string { return filepath.Join(h.Apps(), "dns") }

// Challenges is the web root from which certbot proves a domain.
func (h Home) Challenges() string { return filepath.Join(h.Apps(), "challenges") }

// The dashboard's units. systemd holds its port from boot, so that nothing else can take it.
const (
	DashboardUnit   = "aromba-dashboard.service"
	DashboardSocket = "aromba-dashboard.socket"
	// DashboardPort is an install's. No app may use it or lead to it, even while the dashboard is off.
	DashboardPort = 9740
)
