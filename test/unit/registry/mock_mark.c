/* With this the registry takes a mock for one of DAPL 2.1.10's providers. Nothing calls it. */
void dapl_extensions(void);
void dapl_extensions(void)
{
}
