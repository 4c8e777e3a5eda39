from cfcore.ui import shell

shell.run()
