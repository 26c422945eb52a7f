"""The generated stubs that Peerage's services use among themselves."""
