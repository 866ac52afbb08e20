//! Two swarms on loopback, with nothing but links between them.
