"""The PLC handshake, and its Modbus TCP and OPC UA servers."""
