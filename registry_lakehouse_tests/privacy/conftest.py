from registry_lakehouse_tests.support.automation import automation, instance, publishers  # noqa: F401
