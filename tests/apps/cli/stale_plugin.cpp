// What YOKE_PLUGIN leaves in a plugin of another version, which needs a function that is now gone.
void removed_since();

extern "C" const char* yoke_plugin_version() { return "0.0.1"; }
extern "C" void yoke_plugin_commands(void* /*commands*/) { removed_since(); }
